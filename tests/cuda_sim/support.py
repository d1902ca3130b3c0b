"""Kernels written in PTX, for the tests that need no CUDA toolkit."""

from . import driver


def ptx(body, version="8.0", target="sm_90"):
    """A module whose kernel `k` runs `body` with its two parameters in %a and %b."""
    return f"""
        .version {version}
        .target {target}
        .address_size 64
        .visible .entry k(.param .u64 a, .param .u64 b) {{
            .reg .b64 %a, %b, %d<4>;
            .reg .b32 %r<4>;
            .reg .b16 %h<4>;
            .reg .pred %p<4>;
            ld.param.u64 %a, [a];
            ld.param.u64 %b, [b];
            {body}
        }}"""


def launch(body, a=0, b=0, **options):
    driver.launch(driver.load_module(ptx(body)), "k", a, b, **options)


COPY = "ld.global.b32 %r0, [%a]; st.global.b32 [%b], %r0;"
