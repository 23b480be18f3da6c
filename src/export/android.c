// Lays out an Android module. Its kernels are three archives: the user's, the self-test and the
// primitives. A phone has no C compiler, so each CPU variant's C becomes a file for the NDK.
#include "export/android.h"

#include "backend/cpu/cpu.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/map.h"
#include "base/template.h"
#include "runtime/builtin.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define CARRIED "android/"
#define PLACEHOLDER "motif.module" // the package, in the files under CARRIED

typedef struct {
    Export *job;
    Arena *arena;
    const char *package, *package_in_kotlin, *package_folder;
    TargetFamily families[2];
    Text lists;   // of CPU kernels, for CMake
    bool existed; // the folder has a build file, which writing checks is ours
} Module;

static char *replaced(Arena *arena, const char *text, const char *old, const char *with) {
    Text result = {arena};
    for (const char *at; (at = strstr(text, old)) != NULL; text = at + strlen(old))
        text_format(&result, "%.*s%s", (int)(at - text), text, with);
    text_put(&result, text);
    return result.data;
}

// A file that is already right is left alone, so that Gradle does not build it again.
static void add_file(Module *m, const char *name, Bytes contents) {
    const char *path = arena_format(m->arena, "%s/%s", m->job->config->path, name);
    Bytes old;
    if (file_read(m->arena, path, contents.size, &old) != MOTIF_OK || old.size != contents.size ||
        memcmp(old.data, contents.data, old.size) != 0)
        PUSH(m->arena, m->job->files, (OutputFile){path, contents, .unclaimed = !m->existed});
}

static void add_native(Module *m, const char *name, Bytes contents) {
    add_file(m, arena_format(m->arena, "src/main/cpp/%s", name), contents);
}

static void add_kotlin(Module *m, const char *name, const char *text) {
    add_file(m, arena_format(m->arena, "src/main/kotlin/%s/%s", m->package_folder, name),
             (Bytes){text, strlen(text)});
}

static bool is_package_word(Arena *arena, const char *word) {
    bool valid = isalpha((unsigned char)*word) && !android_lists(arena, "java_keywords", word);
    for (; *word; word++)
        valid &= isalnum((unsigned char)*word) || *word == '_';
    return valid;
}

static void name_package(Module *m) {
    Text spelled = {m->arena};
    m->package = m->job->config->package ?: "motif.kernels";
    for (char *rest = arena_string(m->arena, m->package); rest;) {
        const char *word = strsep(&rest, ".");
        if (!is_package_word(m->arena, word))
            arena_fail(m->arena, MOTIF_ERROR_VALUE,
                       "'%s' cannot be part of the package '%s': Android takes a letter and then "
                       "letters, digits or underscores, and no keyword of Java",
                       word, m->package);
        text_format(&spelled, "%s%s", kotlin_identifier(m->arena, word), rest ? "." : "");
    }
    m->package_in_kotlin = spelled.data;
    m->package_folder = replaced(m->arena, m->package, ".", "/");
}

static bool suits_a_phone(const Target *target) {
    return target->format == CODE_C ? target->version == ISA_NEON || target->version == ISA_PORTABLE
                                    : !(target->features & HAS_F64);
}

static void choose_targets(Module *m) {
    static const char *const names[] = {"cpu", "spirv"};
    if (m->job->config->targets)
        arena_fail(m->arena, MOTIF_ERROR_VALUE,
                   "an Android module is always built for Vulkan and the CPU, and takes no target");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TargetFamily all = export_family(m->arena, names[i]);
        m->families[i].name = all.name;
        EACH (target, all.targets)
            if (suits_a_phone(target))
                PUSH(m->arena, m->families[i].targets, *target);
    }
}

// Many variants have the same code, and share a file.
static void add_cpu_code(Module *m, const char *name, VariantList variants, CpuIsa isa) {
    Arena *arena = m->arena;
    const char *folder = arena_format(arena, "%s/%s", name, cpu_isa_name(isa));
    Text declarations = {arena}, entries = {arena}, table = {arena};
    Map symbols = {0};
    text_format(&m->lists, "\nset(%s_%s", name, cpu_isa_name(isa));
    EACH (variant, variants) {
        const Artifact *artifact = &(*variant)->artifact;
        Bytes code = artifact->code;
        MapValue *symbol = artifact->target.version == isa
                               ? map_insert(arena, &symbols, code.data, code.size)
                               : &(MapValue){.pointer = "NULL"};
        if (!symbol->pointer) {
            const char *stem = arena_format(arena, "%s_%u", artifact->entry, symbols.count);
            const char *file = arena_format(arena, "%s/%s.c", folder, stem);
            symbol->pointer = arena_format(arena, "%s_%s", name, stem);
            Text source = {arena};
            text_format(&source, "#define %s %s\n", artifact->entry, (char *)symbol->pointer);
            text_append(&source, code.data, code.size);
            add_native(m, file, text_bytes(&source));
            text_format(&m->lists, "\n    %s", file);
            text_format(&declarations, "motif_entry %s;\n", (char *)symbol->pointer);
        }
        text_format(&entries, "    %s,\n", (char *)symbol->pointer);
    }
    text_put(&m->lists, ")\n");
    TEMPLATE(&table, ANDROID_PARTS, "entries", "name", name, "count",
             arena_format(arena, "%u", variants.count), "declarations", text_string(&declarations),
             "entries", text_string(&entries));
    add_native(m, arena_format(arena, "%s/entries.c", folder), text_bytes(&table));
}

// Leaves out what the app has no use for.
static void trim_variants(VariantList variants) {
    EACH (variant, variants) {
        Artifact *artifact = &(*variant)->artifact;
        artifact->explanation = "";
        if (artifact->target.format == CODE_C)
            artifact->code.size = 0;
    }
}

// A compact one has only the code that runs on any Vulkan device.
static Archive add_archive(Module *m, const char *name, motif_kernel *const *kernels,
                           uint32_t count, bool compact) {
    Arena *arena = m->arena;
    TargetFamily families[] = {m->families[0], m->families[1]};
    if (compact) {
        families[1].targets.items = &LAST(m->families[1].targets);
        families[1].targets.count = 1;
    }
    Archive archive =
        export_archive(arena, &(ExportRequest){kernels, count, families, COUNT_OF(families),
                                               .lenient = true, .compact = compact});
    VariantList variants = archive_variants(arena, &archive, CODE_C);
    add_cpu_code(m, name, variants, ISA_NEON);
    add_cpu_code(m, name, variants, ISA_PORTABLE);
    trim_variants(variants);
    trim_variants(archive_variants(arena, &archive, CODE_SPIRV));
    Text source = {arena};
    TEMPLATE(&source, ANDROID_PARTS, "archive", "name", name, "count",
             arena_format(arena, "%u", variants.count), "bytes",
             export_string_literal(arena, export_bytes(arena, &archive)));
    add_native(m, arena_format(arena, "%s/archive.c", name), text_bytes(&source));
    return archive;
}

static void add_carried_files(Module *m) {
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (strncmp(file->path, CARRIED, strlen(CARRIED)) != 0)
            continue;
        const char *base = strrchr(file->path, '/') + 1;
        bool kotlin = strstr(file->path, "/kotlin/");
        const char *text =
            replaced(m->arena, file->text, PLACEHOLDER, kotlin ? m->package_in_kotlin : m->package);
        if (kotlin)
            add_kotlin(m, base, text);
        else
            (strstr(file->path, "/cpp/") ? add_native : add_file)(m, base,
                                                                  (Bytes){text, strlen(text)});
    }
    add_native(m, "motif-sources.tar.bz2", android_sources);
}

static void lay_out(Module *m) {
    Arena *arena = m->arena;
    const motif_program *primitives = m->job->primitives;
    motif_kernel *self_test;
    arena_check(arena, builtin_kernel("self_test", &self_test));
    Archive archive =
        add_archive(m, "kernels", m->job->request.kernels, m->job->request.kernel_count, false);
    const char *members = kotlin_members(arena, &archive);
    add_archive(m, "self_test", &self_test, 1, true);
    add_archive(m, "primitives", primitives->declared.items, primitives->declared.count, true);

    // Two modules of one app must not name their libraries alike, so "a_b.c" differs from "a.b_c".
    const char *library = arena_format(arena, "motif-%s", replaced(arena, m->package, ".", "-"));
    Text jni = {arena}, cmake = {arena};
    TEMPLATE(&jni, ANDROID_PARTS, "jni", "package", m->package_in_kotlin, "library", library,
             "members", members);
    TEMPLATE(&cmake, ANDROID_PARTS, "cmake", "library", library, "version", MOTIF_VERSION, "class",
             arena_format(arena, "%s/MotifNative", m->package_folder), "lists", m->lists.data);
    add_kotlin(m, "MotifJni.kt", jni.data);
    add_native(m, "module.cmake", text_bytes(&cmake));
    add_carried_files(m);
}

void export_android(Export *job) {
    Module m = {job, job->arena, .lists = {job->arena}};
    const char *build_file = arena_format(job->arena, "%s/build.gradle.kts", job->config->path);
    m.existed = access(build_file, F_OK) == 0;
    name_package(&m);
    choose_targets(&m);
    lay_out(&m);
}
