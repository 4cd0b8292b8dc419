#include <Eigen/Dense>
#include <Eigen/Geometry>

#include "text.h"

using namespace Eigen;

int main() {
    double sum = 0;
    auto random = [] { return next_random() / 1e9 - 1; };
    for (int i = 0; i < 30; i++) {
        MatrixXd root = MatrixXd::NullaryExpr(120, 120, random);
        VectorXd goal = VectorXd::NullaryExpr(120, random);
        MatrixXd positive = root * root.transpose();
        positive.diagonal().array() += 3;
        sum += positive.partialPivLu().solve(goal).norm() + positive.llt().solve(goal).sum();
    }
    for (int i = 0; i < 150000; i++) {
        Matrix3d matrix = Matrix3d::NullaryExpr(random);
        Quaterniond turn{random(), random(), random(), random()};
        turn.normalize();
        sum += (turn * matrix.col(0).cross(matrix.col(1))).norm();
        if (i % 4 == 0) sum += JacobiSVD<Matrix3d>(matrix).singularValues()[0];
    }
    printf("%.4g\n", sum);
}
