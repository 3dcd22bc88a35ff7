// What clang takes beyond the specification, and how it lays out and folds.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if !defined(__clang__) || __clang_major__ < 10 || __SIZEOF_LONG__ != 8
#error not clang
#endif
#if !__has_builtin(__builtin_expect) || !__has_builtin(__builtin_clzl) || !__has_builtin(__builtin_fmaf)
#error a built-in is missing
#endif
#if __has_builtin(__builtin_amdgcn_ds_bpermute) || __has_builtin(__builtin_expectf) || !__has_extension(c_static_assert)
#error a wrong answer
#endif

typedef enum __attribute__((packed)) { BYTE = 255 } Byte;
typedef enum { NEGATIVE = -1, WIDE = 128 } __attribute__((packed)) Wide;
typedef enum { IGNORED } Late __attribute__((packed));
typedef enum __attribute__((aligned(16))) { FAR } Far;
_Static_assert(sizeof(Byte) == 1 && sizeof(Wide) == 2 && sizeof(Late) == 4, "");
_Static_assert(sizeof(struct { char c; Far f; }) == 32, "");
_Static_assert(sizeof(Byte) == 4, ""); // error: assertion fails

#define PAIR struct { char c; long l; }
#define TWO 0x2
#define PUSH push
#pragma pack(TWO)
_Static_assert(sizeof(PAIR) == 10, "");
#pragma pack(3)
#pragma pack(pop)
_Static_assert(sizeof(PAIR) == 10, "");
#pragma pack(PUSH, outer, 1)
_Static_assert(sizeof(PAIR) == 9, "");
#pragma pack(push, 4)
_Static_assert(sizeof(PAIR) == 12, "");
#pragma pack(pop, outer)
_Static_assert(sizeof(PAIR) == 10, "");
#pragma pack()
_Static_assert(sizeof(PAIR) == 16, "");

void halves(int i) {
    switch (i) { case (int)(half)2049.0f: case 2049: ; }
    switch (i) { case (int)2049.0h: case 2048: ; } // error: 2048
}

float *old_style(count, values, scale) float *values, scale; int count; {
    values[count] *= scale;
    return values;
}
kernel void old_kernel(out) global int *out; { float f; out[0] = *old_style(0, &f, 2.0f); }
int undeclared(a, b) int a; { return a; } // error: has no declaration
int unlisted(a) int a, b; { return a; } // error: is not among

typedef int Four __attribute__((vector_size(16)));
typedef unsigned long long Huge;
long long wide(long long a, Huge b, unsigned long long int c) {
    Four four = { 1, 2, 3, 4 };
    int __attribute__((vector_size(8))) two = { 1, 2 };
    four = four * four + two[1];
    long long many[2] = { 1LL << 70, (Huge)(a + 1) };
    return (long long)four[0] * many[0] + (b >> 64) + c % 3ULL;
}

void keywords(global float *v) {
    float local = v[0]; // error: is a keyword
}
