// What gdb shows of variables in the code from midge's own back end.
//
// asks: info args
// asks: info locals
// asks: print geometry::origin
// asks: print per_thread
// asks: print Shape::made
// asks: print table
// asks: ptype Square
// asks: up
// asks: info locals
//
// shows: scale = 3
// shows: colour = Colour::green
// shows: both = {x = 7, y = 21}
// shows: below = -5
// shows: ratio = 1.5
// shows: name = "abc"
// shows: inner = 24
// shows: calls = 1
// shows: id = 11
// shows: side = 7, corners = 4, sign = -1}
// shows: = {x = 5, y = -6}
// shows: = 77
// shows: = {{1, 2, 3}, {4, 5, 6}}
// shows: virtual long area(long, Colour);
#include <cstdio>

namespace geometry {
struct Point { long x, y; };
Point origin = {5, -6};
}
enum class Colour : char { red, green };
thread_local int per_thread = 76;
short table[2][3] = {{1, 2, 3}, {4, 5, 6}};

extern "C" __attribute__((noinline)) void stop(char *text, double *number) { printf("%s %f\n", text, *number); }

struct Shape {
  static int made;
  int id = 11;
  virtual long area(long scale, Colour colour) = 0;
};
int Shape::made = 1;

struct Square : virtual Shape {
  long side = 7;
  unsigned corners : 3;
  int sign : 2;
  Square() : corners(4), sign(-1) {}
  long area(long scale, Colour colour) override;
};

__attribute__((noinline)) long Square::area(long scale, Colour colour) {
  static volatile int calls;
  calls = calls + 1;
  per_thread++;
  geometry::Point both = {side, side * scale};
  int below = scale - 8;
  double ratio = scale / 2.0;
  char name[4] = "abc";
  {
    long inner = both.y + scale;
    stop(name, &ratio);
  }
  printf("%ld %ld %ld %d\n", both.x, both.y, scale, int(colour));
  return both.y;
}

int main(int count, char **) {
  Square square;
  return square.area(count + 2, Colour(count)) != 21;
}
