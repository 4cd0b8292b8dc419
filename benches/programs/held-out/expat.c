#include "text.h"
#include "expat.h"

static unsigned sum;

static void on_start(void *user, const char *name, const char **attributes) {
    sum = sum * 7 + strlen(name);
    for (; *attributes; attributes++) sum += **attributes;
}

static void on_end(void *user, const char *name) { sum ^= *name; }

static void on_text(void *user, const char *text, int length) { sum += length; }

int main(void) {
    char *text = make_text(1 << 16), *xml = malloc(8 << 20), *end = xml;
    end += sprintf(end, "<r xmlns:q='urn:q'>");
    for (int i = 0; i < 40000; i++) {
        unsigned id = next_random();
        end += sprintf(end, "<q:item%d id='%u' name=\"%.12s\"><b>%.40s &amp; &#233;</b><!-- c --></q:item%d>\n", i % 50, id,
                       text + i, text + next_random() % 60000, i % 50);
    }
    end += sprintf(end, "</r>");
    for (int i = 0; i < 8; i++) {
        XML_Parser parser = i & 1 ? XML_ParserCreateNS(0, '|') : XML_ParserCreate(0);
        XML_SetHashSalt(parser, 99);
        XML_SetElementHandler(parser, on_start, on_end);
        XML_SetCharacterDataHandler(parser, on_text);
        if (!XML_Parse(parser, xml, end - xml, 1)) return 1;
        XML_ParserFree(parser);
    }
    printf("%u\n", sum);
}
