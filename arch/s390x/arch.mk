TRIPLE := s390x-linux-gnu
DEBIAN_ARCH := s390x
DEBIAN_KERNEL := linux-image-s390x
ARCH_FAMILY := linking
# The runtime must leave the program's vector registers alone.
RUNTIME_ARCH_FLAGS := -msoft-float -march=z13 -mno-vx
