TRIPLE := powerpc64le-linux-gnu
DEBIAN_ARCH := ppc64el
DEBIAN_KERNEL := linux-image-powerpc64le
ARCH_FAMILY := linking
# The runtime must leave the program's vector registers alone, and can have no table of addresses.
RUNTIME_ARCH_FLAGS := -msoft-float -mno-altivec -mno-vsx -mno-fp-in-toc -mno-sum-in-toc \
	-mno-pointers-to-nested-functions -Wa,-mpower8
