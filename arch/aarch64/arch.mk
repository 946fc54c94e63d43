TRIPLE := aarch64-linux-gnu
DEBIAN_ARCH := arm64
DEBIAN_KERNEL := linux-image-arm64
ARCH_FAMILY := linking
# The runtime must leave the program's vector registers alone.
RUNTIME_ARCH_FLAGS := -mgeneral-regs-only -mbranch-protection=none
