//! Globals that are used in one way only: internal ones that whole-module passes see through, and records whose
//! accesses carry type-based alias tags.

use super::*;

/// The metadata of the tags. `@records` holds `struct Outer { long; struct Inner { int; int; short; short; } }`.
pub const TAGS: &str = r#"!4 = !{!"generated"}
!5 = !{!"omnipotent char", !4, i64 0}
!6 = !{!"short", !5, i64 0}
!7 = !{!"int", !5, i64 0}
!8 = !{!"long", !5, i64 0}
!9 = !{!"Inner", !7, i64 0, !7, i64 4, !6, i64 8, !6, i64 10}
!10 = !{!"Outer", !8, i64 0, !9, i64 8}
!11 = !{!5, !5, i64 0}
!12 = !{!6, !6, i64 0}
!13 = !{!7, !7, i64 0}
!14 = !{!8, !8, i64 0}
!15 = !{!9, !7, i64 0}
!16 = !{!9, !7, i64 4}
!17 = !{!9, !6, i64 8}
!18 = !{!10, !8, i64 0}
!19 = !{!10, !7, i64 8}
!20 = !{!10, !7, i64 12}
!21 = !{!10, !6, i64 16}
"#;

/// The offset and type of some fields of a record, and the tags that an access to each may have.
const FIELDS: &[(usize, Type, &[usize])] = &[
    (0, I64, &[11, 14, 18]),
    (8, I32, &[13, 15, 19]),
    (12, I32, &[11, 13, 16, 20]),
    (16, I16, &[12, 17, 21]),
    (9, I8, &[11]),
];

impl Body<'_, '_, '_> {
    /// A tag that any access of type `ty` outside the records may have, or nothing. No two of these conflict.
    pub(super) fn plain_tag(&mut self, ty: Type) -> &'static str {
        match ty {
            I32 if self.module.wants(Features::TYPED, 70) => ", !tbaa !13",
            _ if self.module.wants(Features::TYPED, 20) => ", !tbaa !11",
            _ => "",
        }
    }

    /// Loads and stores of the fields of records that may or may not be the same one.
    pub(super) fn access_record(&mut self) {
        self.module.define("@records = external global [2 x [24 x i8]], align 8");
        let records = [(); 2].map(|()| {
            // In bytes, so that only the tags tell the fields apart.
            let which = self.operand(BOOL, Trust::Defined);
            let distance = self.select(&which, &Value::int(I64, 0), &Value::int(I64, 24));
            self.temporary_pointer(format_args!("getelementptr i8, ptr @records, {distance:#}"))
        });
        let favourite = self.pick(FIELDS);
        for _ in 0..2 + self.below(4) {
            let (offset, ty, tags) = if self.percent(60) { favourite } else { self.pick(FIELDS) };
            let (record, tag) = (self.pick(&records), self.pick(tags));
            let address = format_args!("getelementptr inbounds i8, {record:#}, i64 {offset}");
            let field = self.temporary_pointer(address);
            if self.percent(55) {
                let value = self.operand_or_constant(ty, Trust::Defined);
                emit!(self, "store {value:#}, {field:#}, !tbaa !{tag}");
            } else {
                let value = define!(self, ty, Trust::Defined, "load {ty}, {field:#}, !tbaa !{tag}");
                self.observe(&value);
            }
        }
    }

    /// Uses an internal variable that is never written, is given one value only, is never read, or is none of these.
    pub(super) fn use_internal_global(&mut self) {
        let ty = self.module.palette[0];
        let name = self.pick(&["@unwritten", "@once", "@once", "@unread", "@counter"]);
        let first = if name == "@counter" { 0 } else { 1 };
        self.module.define(format!("{name} = internal global {ty} {first}"));
        let stored = match name {
            "@once" if self.percent(50) => Some(Value::int(ty, self.module.functions() as i128 % 3)),
            "@unread" => Some(self.operand_or_constant(ty, Trust::Defined)),
            "@counter" => {
                let old = define!(self, ty, Trust::Defined, "load {ty}, ptr {name}");
                Some(self.binary("add", &old, &Value::int(ty, 1)))
            }
            _ => None,
        };
        if let Some(value) = &stored {
            emit!(self, "store {value:#}, ptr {name}");
        }
        if name != "@unread" && (stored.is_none() || self.percent(40)) {
            // The callee may use the variable too.
            if self.module.wants(Features::CALLS, 50) {
                self.call_earlier();
            }
            let value = define!(self, ty, Trust::Defined, "load {ty}, ptr {name}");
            self.observe(&value);
        }
    }
}
