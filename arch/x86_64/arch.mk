TRIPLE := x86_64-linux-gnu
# The runtime must leave the program's vector registers alone.
RUNTIME_ARCH_FLAGS := -mgeneral-regs-only -fcf-protection=none
# Debian's Zydis comes without a pkg-config file.
ARCH_LIBS := -lZydis
