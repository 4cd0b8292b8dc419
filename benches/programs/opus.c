#include "opus.h"
#include "text.h"

enum { RATE = 48000, FRAME = 960, FRAMES = 1100 };

/* Notes of two fading sawtooth waves, with a little noise. */
static opus_int16 *make_sound(int channels) {
    opus_int16 *sound = malloc(sizeof *sound * FRAME * FRAMES * channels);
    for (int at = 0, period = 0; at < FRAME * FRAMES; at++) {
        if (at % 12000 == 0) period = 150 + next_random() % 250;
        for (int c = 0; c < channels; c++) {
            int wave = at % period * 12000 / period + at % (period / (3 + c)) * 12000 / period - 7500;
            sound[at * channels + c] = wave * (12000 - at % 12000) / 12000 + (int)(next_random() % 200) - 100;
        }
    }
    return sound;
}

static void round_trip(int application, int channels, int bitrate) {
    opus_int16 *sound = make_sound(channels), back[2 * FRAME];
    OpusEncoder *encoder = opus_encoder_create(RATE, channels, application, NULL);
    OpusDecoder *decoder = opus_decoder_create(RATE, channels, NULL);
    opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate));
    unsigned bytes = 0, sum = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        unsigned char packet[1500];
        int size = opus_encode(encoder, sound + frame * FRAME * channels, FRAME, packet, sizeof packet);
        int lost = frame % 50 == 49;
        if (size < 0 || opus_decode(decoder, lost ? NULL : packet, size, back, FRAME, 0) != FRAME) exit(1);
        bytes += size;
        sum = sum * 33 + checksum(packet, size) + checksum(back, sizeof *back * FRAME * channels);
    }
    printf("%d %u %x\n", bitrate, bytes, sum);
    opus_encoder_destroy(encoder);
    opus_decoder_destroy(decoder);
    free(sound);
}

int main(void) {
    round_trip(OPUS_APPLICATION_VOIP, 1, 12000);
    round_trip(OPUS_APPLICATION_VOIP, 1, 28000);
    round_trip(OPUS_APPLICATION_AUDIO, 2, 128000);
}
