/* core/base/embed.h: a file of the source tree, built into the program. */
#ifndef CORE_BASE_EMBED_H
#define CORE_BASE_EMBED_H

#include "core/base/slice.h"

/* At file scope. The path is from the top of the tree; the Makefile must name it as a prerequisite. */
#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n"                                                                         \
            ".globl " #name "_start, " #name "_end\n"                                                        \
            ".hidden " #name "_start, " #name "_end\n" #name "_start:\n"                                     \
            ".incbin \"" path "\"\n" #name "_end:\n"                                                         \
            ".byte 0\n"                                                                                      \
            ".popsection");                                                                                  \
    extern const char name##_start[], name##_end[]

/* The file's bytes, with a NUL after them. */
#define EMBEDDED(name) ((struct slice){name##_start, (size_t)(name##_end - name##_start)})

#endif
