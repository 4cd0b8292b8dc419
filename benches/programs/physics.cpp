#include "text.h"
#include <Box2D/Box2D.h>

int main() {
    b2World world(b2Vec2(0, -10));
    b2BodyDef fixed;
    b2Body *ground = world.CreateBody(&fixed), *link = ground;
    const b2Vec2 corners[] = {{-30, 60}, {-20, 0}, {20, 0}, {30, 60}};
    b2ChainShape bowl;
    bowl.CreateChain(corners, 4);
    ground->CreateFixture(&bowl, 0);
    for (int i = 0; i < 500; i++) {
        b2BodyDef moving;
        moving.type = b2_dynamicBody;
        moving.position.Set(i % 25 * 1.5f - 18 + next_random() % 16 / 64.f, 2 + i / 25 * 1.5f);
        b2Body *body = world.CreateBody(&moving);
        b2PolygonShape box;
        box.SetAsBox(0.5f, 0.25f + next_random() % 8 / 32.f);
        b2CircleShape ball;
        ball.m_radius = 0.5f;
        body->CreateFixture(i % 3 ? static_cast<b2Shape *>(&box) : &ball, 1);
        if (i >= 475) {
            b2RevoluteJointDef hinge;
            hinge.Initialize(link, body, moving.position);
            world.CreateJoint(&hinge);
            link = body;
        }
    }
    for (int step = 0; step < 600; step++) world.Step(1 / 60.f, 8, 3);
    unsigned sum = 0;
    for (b2Body *body = world.GetBodyList(); body; body = body->GetNext()) sum += checksum(&body->GetPosition(), sizeof(b2Vec2));
    printf("%d %x\n", world.GetContactCount(), sum);
}
