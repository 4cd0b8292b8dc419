//! `midge-frontend`: builds `fn area(r: *Rectangle) -> double { r.width * r.height }`, with one mistake on the way.

use midge_frontend::{Error, ModuleBuilder, Place, Prototype};
use midge_ir::{BinaryOp, Type};

fn main() -> Result<(), Error> {
    let mut unit = ModuleBuilder::default();
    let rectangle = unit.declare_struct("Rectangle", &[("width", Type::F64), ("height", Type::F64)])?;
    let area = unit.declare_function("area", &Prototype::new(Type::F64, &[Type::POINTER]))?;

    let mut body = unit.function(area)?;
    let field = |name| Place::Parameter(0).indirect(rectangle).field(name);
    let mistake = body.read(field("depth")).unwrap_err();
    assert_eq!(mistake.to_string(), "Rectangle has no field `depth`");

    let product = body.binary(BinaryOp::FMul, field("width"), field("height"))?;
    body.return_value(product)?;
    print!("{:?}", body.finish()?);
    Ok(())
}
