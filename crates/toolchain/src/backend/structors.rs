//! Turning the lists of constructors and destructors into the variables that a linker gathers.
//!
//! Through its C interface LLVM would put them in `.ctors`, which today's C libraries no longer run.

use midge_ir::{GlobalData, GlobalKind, Linkage, Module, Moment, Name, Structor, Type};

/// Gives each entry a variable in the section for its priority, and removes the lists.
pub fn lower(module: &mut Module) {
    for moment in [Moment::Start, Moment::Exit] {
        for (position, Structor { priority, function, key }) in
            module.structors(moment).into_iter().enumerate()
        {
            let (section, initializer) = (moment.section(priority), Some(module.address_of(function)));
            let name = Name::Text(format!("midge{section}.entry{position}").as_bytes().into());
            let kind = GlobalKind::Variable {
                ty: Type::POINTER,
                initializer,
                constant: false,
                externally_initialized: false,
            };
            module.globals.push(GlobalData {
                linkage: Linkage::Private,
                section: Some(section.as_bytes().into()),
                comdat: key.and_then(|key| module.globals[key].comdat),
                align: Some(module.types.align(Type::POINTER)),
                ..GlobalData::new(name, kind)
            });
        }
        if let Some(list) = module.find_global(moment.list()) {
            module.globals[list].kind = GlobalKind::Removed;
        }
    }
}
