// only: aarch64
// The intrinsics of NEON that the back end knows, on full and half registers, and a tail call that leaves by a jump.
// shows: tbl\s+v\d+.16b
// shows: br\s+x17
// shows: LOCAL .* \$x
// shows: LOCAL .* \$d
#include <arm_acle.h>
#include <arm_neon.h>
#include <stdio.h>
#include <string.h>

static volatile unsigned char noise[32] = {200, 1,  17, 255, 3,  128, 127, 9, 14, 250, 0,  66, 5,   129, 31, 8,
                                           77,  15, 2,  254, 16, 128, 1,   4, 90, 6,   99, 12, 180, 7,   11, 240};

static int print(const void *bytes, int count) {
  for (int at = 0; at < count; at++)
    printf("%02x", ((const unsigned char *)bytes)[at]);
  return puts("");
}

static int (*volatile printer)(const void *, int) = print;

__attribute__((noinline)) static int show(const void *bytes, int count) {
  __attribute__((musttail)) return printer(bytes, count);
}

#define WITH(type, expression)                                                                                                  \
  {                                                                                                                             \
    type a, b;                                                                                                                  \
    memcpy(&a, bytes, sizeof a);                                                                                                \
    memcpy(&b, bytes + 16, sizeof b);                                                                                           \
    __auto_type result = expression;                                                                                            \
    show(&result, sizeof result);                                                                                               \
  }

#define EACH(half, full, kind)                                                                                                  \
  WITH(half, vpadd_##kind(a, b)) WITH(full, vpaddq_##kind(a, b)) WITH(half, vpmax_##kind(a, b)) WITH(full, vpmaxq_##kind(a, b)) \
  WITH(half, vpmin_##kind(a, b)) WITH(full, vpminq_##kind(a, b)) WITH(half, vmax_##kind(a, b)) WITH(full, vminq_##kind(a, b))   \
  WITH(half, vqadd_##kind(a, b)) WITH(full, vqsubq_##kind(a, b)) WITH(half, vaddv_##kind(a)) WITH(full, vaddvq_##kind(a))       \
  WITH(half, vmaxv_##kind(a)) WITH(full, vminvq_##kind(a)) WITH(half, vmull_##kind(a, b))

int main(void) {
  unsigned char bytes[32];
  for (int at = 0; at < 32; at++)
    bytes[at] = noise[at];
  EACH(uint8x8_t, uint8x16_t, u8)
  EACH(int8x8_t, int8x16_t, s8)
  EACH(uint16x4_t, uint16x8_t, u16)
  EACH(int32x2_t, int32x4_t, s32)
  WITH(uint8x16_t, vqtbl1q_u8(a, b))
  WITH(uint8x16_t, vqtbl1_u8(a, vget_low_u8(b)))
  WITH(uint8x16_t, vrhaddq_u8(a, b))
  WITH(int16x8_t, vqdmulhq_s16(a, b))
  WITH(int16x4_t, vqrdmulh_s16(a, b))
  WITH(int32x4_t, vqrdmulhq_s32(a, b))
  WITH(int32x2_t, vqdmulh_s32(a, b))
  WITH(int16x8_t, vqdmulhq_s16(vshlq_n_s16(a, 15), vshlq_n_s16(b, 15)))
  WITH(int16x8_t, vabsq_s16(a))
  WITH(uint64x2_t, vqaddq_u64(a, b))
  WITH(uint64x2_t, vaddvq_u64(a))
  __isb(15);
  __yield();
}
