"""Our DLPack header against the official one, which PyTorch ships."""

import importlib.util
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"

STRUCTS = {
    ("Version", "DLPackVersion"): "major minor",
    ("Location", "DLDevice"): "type=device_type id=device_id",
    ("DataType", "DLDataType"): "code bits lanes",
    ("Tensor", "DLTensor"): "data device ndim dtype shape strides byte_offset",
    ("LegacyManagedTensor", "DLManagedTensor"): "dl_tensor manager_ctx deleter",
    ("ManagedTensor", "DLManagedTensorVersioned"): "version manager_ctx deleter flags dl_tensor",
    ("ExchangeHeader", "DLPackExchangeAPIHeader"): "version prev_api",
    ("ExchangeApi", "DLPackExchangeAPI"): """header managed_tensor_allocator
        managed_tensor_from_py_object_no_sync managed_tensor_to_py_object_no_sync
        dltensor_from_py_object_no_sync current_work_stream""",
}
CONSTANTS = """
    kVersion.major=DLPACK_MAJOR_VERSION
    kReadOnly=DLPACK_FLAG_BITMASK_READ_ONLY kIsCopied=DLPACK_FLAG_BITMASK_IS_COPIED
    DeviceType::Cpu=kDLCPU DeviceType::Cuda=kDLCUDA DeviceType::CudaHost=kDLCUDAHost
    DeviceType::CudaManaged=kDLCUDAManaged
    TypeCode::Int=kDLInt TypeCode::UInt=kDLUInt TypeCode::Float=kDLFloat
    TypeCode::BFloat=kDLBfloat TypeCode::Complex=kDLComplex TypeCode::Bool=kDLBool
"""


def claims():
    for (ours, theirs), members in STRUCTS.items():
        yield f"sizeof({ours}) == sizeof({theirs}) && alignof({ours}) == alignof({theirs})"
        for member in members.split():
            our_name, their_name = member.split("=")[0], member.split("=")[-1]
            yield f"offsetof({ours}, {our_name}) == offsetof({theirs}, {their_name})"
            yield f"sizeof({ours}::{our_name}) == sizeof({theirs}::{their_name})"
    for pair in CONSTANTS.split():
        yield "long({}) == long({})".format(*pair.split("="))


def test_layouts_and_constants_match():
    official = Path(importlib.util.find_spec("torch").origin).parent / "include/ATen/dlpack.h"
    lines = [f'#include "{official}"', '#include "runtime/dlpack_abi.h"']
    lines += ["using namespace lanewise::runtime::dlpack;"]
    lines += [f"static_assert({claim});" for claim in claims()]
    command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{SOURCE}", "-xc++", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
