# lanewise_missing(<what> APT <package> CONDA <package>)
#
# Stops the build with one line that says what to install.
function(lanewise_missing what)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "APT;CONDA" "")
  # CMake does not wrap a message that starts with a space.
  message(FATAL_ERROR " ${what} not found: install ${arg_APT} (apt) or ${arg_CONDA} (conda-forge)")
endfunction()
