// A string is read from the constant that it was copied from only while the copy is whole and unchanged.
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    char changed[16], partial[16] = "0123456789abcde", rounds[16];
    strcpy(changed, "first version");
    changed[count] = 0;
    memcpy(partial, "short and long", 5);
    strcpy(rounds, "the same");
    for (int i = 0; i < count + 2; i++) {
        printf("%d\n", strcmp(rounds, "the same") == 0);
        rounds[i] = 'x';
    }
    printf("%zu %zu %d\n", strlen(changed), strlen(partial), memcmp(partial, "short and long", 9) == 0);
    return 0;
}
