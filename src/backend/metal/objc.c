// Opens the Metal framework, which brings Foundation and the Objective-C runtime with it.
#include "backend/metal/objc.h"

#include "base/setting.h"
#include "base/symbols.h"

Objc objc;

motif_status objc_load(void) {
    static const Symbol symbols[] = {
        {"objc_msgSend", offsetof(Objc, send)},
        {"objc_getClass", offsetof(Objc, get_class)},
        {"sel_registerName", offsetof(Objc, register_name)},
        {"objc_autoreleasePoolPush", offsetof(Objc, push_pool)},
        {"objc_autoreleasePoolPop", offsetof(Objc, pop_pool)},
        {"MTLCopyAllDevices", offsetof(Objc, copy_all_devices), true},
        {"MTLCreateSystemDefaultDevice", offsetof(Objc, create_default_device)}};
    const char *libraries[] = {setting("MOTIF_METAL_LIBRARY"), NULL};
#ifdef __APPLE__
    if (!libraries[0])
        libraries[0] = "/System/Library/Frameworks/Metal.framework/Metal";
#endif
    if (!libraries[0])
        return error_set(MOTIF_ERROR_DEVICE, "Metal exists only on Apple's systems");
    TRY(symbols_load(libraries, symbols, sizeof symbols / sizeof *symbols, &objc));
#define X(name, selector, ...) objc.selectors.name = objc.register_name(selector);
    METAL_MESSAGES(X)
#undef X
    return MOTIF_OK;
}

void objc_end_pool(void *const *pool) {
    objc.pop_pool(*pool);
}

void objc_disown(const Id *object) {
    SEND(*object, release);
}

Id objc_new_string(const void *text, size_t size) {
    return SEND(SEND(objc.get_class("NSString"), alloc), init_string, text, size, NS_UTF8_ENCODING);
}

motif_status metal_failure(Id error, const char *doing) {
    const char *reason = SEND(SEND(error, description), utf8);
    return error_set(MOTIF_ERROR_DEVICE, "Metal could not %s%s%s", doing, reason ? ": " : "",
                     reason ? reason : "");
}
