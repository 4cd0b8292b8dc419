// only: x86_64
// flags: -msse4.1
#include <immintrin.h>
#include <stdio.h>

volatile __m128i integers[] = {
    {0x8000ff7f80017ffe, 0x0123456789abcdef}, {0x80007f80ff80037f, 0xfedcba9876543210}, {3, 99}, {1l << 40, 0},
};
volatile __m128 floats[] = {{-0.0f, 2.5f, __builtin_nanf(""), 3e10f}, {0.0f, -3.5f, 1, __builtin_nanf("")}};
volatile int counts[] = {0, 7, 16, 200};

#define SHOW(vector) printf("%s %llx %llx\n", #vector, ((__m128i)(vector))[0], ((__m128i)(vector))[1])

int main(void) {
    for (int i = 0; i < 16; i++) {
        __m128i a = integers[i / 4], b = integers[i % 4];
        int count = counts[i % 4];
        SHOW(_mm_shuffle_epi8(a, b)), SHOW(_mm_maddubs_epi16(a, b)), SHOW(_mm_mulhrs_epi16(a, b));
        SHOW(_mm_avg_epu8(a, b)), SHOW(_mm_avg_epu16(a, b)), SHOW(_mm_madd_epi16(a, b));
        SHOW(_mm_packs_epi16(a, b)), SHOW(_mm_packs_epi32(a, b)), SHOW(_mm_packus_epi16(a, b)), SHOW(_mm_packus_epi32(a, b));
        SHOW(_mm_hadd_epi16(a, b)), SHOW(_mm_hadd_epi32(a, b)), SHOW(_mm_mulhi_epi16(a, b)), SHOW(_mm_mulhi_epu16(a, b));
        SHOW(_mm_blendv_epi8(a, ~a, b)), SHOW(_mm_blendv_ps((__m128)a, (__m128)~a, (__m128)b));
        SHOW(_mm_blendv_pd((__m128d)a, (__m128d)~a, (__m128d)b));
        SHOW(_mm_slli_epi16(a, count)), SHOW(_mm_srli_epi32(a, count)), SHOW(_mm_srai_epi16(a, count));
        SHOW(_mm_slli_epi64(a, 9)), SHOW(_mm_srai_epi32(a, 40)), SHOW(_mm_srli_epi16(a, 16));
        SHOW(_mm_sll_epi32(a, b)), SHOW(_mm_srl_epi64(a, b)), SHOW(_mm_sra_epi32(a, b));
        printf("%x %x %d %d\n", _mm_movemask_epi8(a), _mm_movemask_ps((__m128)a), _mm_testz_si128(a, b), _mm_testc_si128(a, b));
        unsigned long long sum;
        unsigned difference;
        int carry = _addcarry_u64(count, a[1], ~b[1], &sum), borrow = _subborrow_u32(count, a[0], b[0], &difference);
        printf("%d %llx %d %x\n", carry, sum, borrow, difference);
    }
    __m128 x = floats[0], y = floats[1];
    SHOW(_mm_min_ps(x, y)), SHOW(_mm_max_ps(x, y)), SHOW(_mm_cvttps_epi32(x));
    SHOW(_mm_floor_ps(y)), SHOW(_mm_ceil_ps(y)), SHOW(_mm_round_ps(x, 8)), SHOW(_mm_round_ps(y, 11));
    _mm_lfence(), _mm_sfence(), _mm_mfence();
}
