// VK_KHR_cooperative_matrix, which older headers lack.
#pragma once

#include "backend/vulkan/loader.h"

#define MATRIX_EXTENSION "VK_KHR_cooperative_matrix"
#define MATRIX_FEATURES_TYPE ((VkStructureType)1000506000)

typedef struct {
    VkStructureType type;
    void *next;
    VkBool32 matrices, robust_access;
} MatrixFeatures;

// HAS_MATRICES_8 and HAS_MATRICES_16, for a device that has the extension.
uint32_t matrix_shapes(VkPhysicalDevice handle);
