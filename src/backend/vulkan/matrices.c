#include "backend/vulkan/matrices.h"

#include "artifact/target.h"

enum { SHAPE_TYPE = 1000506001, MAX_SHAPES = 256, FLOAT_16 = 0, FLOAT_32 = 1, SUBGROUP_SCOPE = 3 };

typedef struct {
    VkStructureType type;
    void *next;
    uint32_t m, n, k, left, right, addend, result;
    VkBool32 saturates;
    uint32_t scope;
} Shape;

typedef VkResult(VKAPI_PTR *ShapeLister)(VkPhysicalDevice handle, uint32_t *count, Shape *shapes);

uint32_t matrix_shapes(VkPhysicalDevice handle) {
    ShapeLister list = (ShapeLister)vulkan->find(
        vulkan->instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    Shape shapes[MAX_SHAPES];
    uint32_t count = MAX_SHAPES, found = 0;
    for (uint32_t i = 0; i < count; i++)
        shapes[i] = (Shape){(VkStructureType)SHAPE_TYPE};
    if (!list || list(handle, &count, shapes) < 0)
        return 0;
    for (const Shape *s = shapes; s < shapes + count; s++)
        if (s->m == s->n && s->m == s->k && s->left == FLOAT_16 && s->right == FLOAT_16 &&
            s->addend == FLOAT_32 && s->result == FLOAT_32 && !s->saturates &&
            s->scope == SUBGROUP_SCOPE)
            found |= s->m == 16 ? HAS_MATRICES_16 : s->m == 8 ? HAS_MATRICES_8 : 0;
    return found;
}
