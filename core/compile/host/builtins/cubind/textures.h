#pragma once

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

// Declared, so that a source is refused only if a kernel can reach a call.
#define __CUBIND_TEXTURE(name)                  \
  template <class T = void, class... Arguments> \
  __attribute__((error("cubind: textures and surfaces"))) T name(Arguments...);

#define __CUBIND_TEXTURES(shape)      \
  __CUBIND_TEXTURE(tex##shape)        \
  __CUBIND_TEXTURE(tex##shape##Lod)   \
  __CUBIND_TEXTURE(tex##shape##Grad)  \
  __CUBIND_TEXTURE(surf##shape##read) \
  __CUBIND_TEXTURE(surf##shape##write)

__CUBIND_TEXTURE(tex1Dfetch)
__CUBIND_TEXTURE(tex2Dgather)
__CUBIND_TEXTURES(1D)
__CUBIND_TEXTURES(2D)
__CUBIND_TEXTURES(3D)
__CUBIND_TEXTURES(1DLayered)
__CUBIND_TEXTURES(2DLayered)
__CUBIND_TEXTURES(Cubemap)
__CUBIND_TEXTURES(CubemapLayered)
