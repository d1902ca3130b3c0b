#include "cuda_sim/error.h"

namespace cuda_sim {

void throw_error(CUresult code, fmt::string_view format, fmt::format_args arguments) {
  throw Error{code, fmt::vformat(format, arguments)};
}

}  // namespace cuda_sim
