//! Blocks and the edges between them.
//!
//! A block remembers the scope in which it was made and starts with that, so any code written later within that
//! scope may jump to it. Blocks take parameters, which each edge supplies and which are printed as phis.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(pub usize);

impl Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "label %b{}", self.0)
    }
}

#[derive(Default)]
pub(super) struct Block {
    scope: Scope,
    params: Vec<Value>,
    edges: Vec<(Label, Vec<Value>)>,
    pub text: String,
}

impl Body<'_, '_, '_> {
    pub(super) fn is_reached(&self, block: Label) -> bool {
        !self.blocks[block.0].edges.is_empty()
    }

    /// A block whose first parameters are defined values of the `leading` types, with up to `most` others.
    pub(super) fn block(&mut self, leading: &[Type], most: usize) -> Label {
        let mut params: Vec<_> = leading.iter().map(|&ty| self.fresh(ty, Trust::Defined)).collect();
        for _ in 0..self.below(most + 1) {
            let ty = self.module.any_type();
            let trust = self.module.trust_for(ty);
            params.push(self.fresh(ty, trust));
        }
        self.blocks.push(Block { scope: self.scope.clone(), params, ..Block::default() });
        Label(self.blocks.len() - 1)
    }

    /// Goes on writing in `block`, and returns its parameters.
    pub(super) fn enter(&mut self, label: Label) -> Vec<Value> {
        let block = &mut self.blocks[label.0];
        (self.current, self.scope) = (label, std::mem::take(&mut block.scope));
        self.scope.values.extend(block.params.iter().cloned());
        block.params.clone()
    }

    /// Records an edge to `target`, choosing the arguments that come after the `leading` ones.
    pub(super) fn edge(&mut self, target: Label, leading: &[Value]) {
        let Block { params, edges, .. } = &self.blocks[target.0];
        // Edges between the same two blocks must agree.
        let arguments = match edges.last().filter(|(from, _)| *from == self.current) {
            Some((_, arguments)) => arguments.clone(),
            None => {
                let rest = params[leading.len()..].to_vec();
                let rest = rest.iter().map(|param| self.operand_or_constant(param.ty, param.trust));
                leading.iter().cloned().chain(rest).collect()
            }
        };
        self.blocks[target.0].edges.push((self.current, arguments));
    }

    pub(super) fn jump(&mut self, target: Label, leading: &[Value]) {
        self.edge(target, leading);
        emit!(self, "br {target}");
    }

    pub(super) fn branch(&mut self, condition: &Value, targets: [(Label, &[Value]); 2]) {
        for (target, leading) in targets {
            self.edge(target, leading);
        }
        emit!(self, "br {condition:#}, {}, {}", targets[0].0, targets[1].0);
    }

    /// Goes to `exit` unless `condition` holds, and goes on writing where it does.
    pub(super) fn guard(&mut self, condition: &Value, exit: Label, leading: &[Value]) {
        let rest = self.block(&[], 0);
        self.branch(condition, [(rest, &[]), (exit, leading)]);
        self.enter(rest);
    }

    /// A loop that runs what `write` makes of its counter `trips` times.
    pub(super) fn repeat(&mut self, trips: &Value, write: impl FnOnce(&mut Self, &Value)) {
        let (exit, header) = (self.block(&[], 0), self.block(&[trips.ty], 0));
        self.jump(header, &[Value::int(trips.ty, 0)]);
        let counter = self.enter(header).swap_remove(0);
        let more = self.compare("ult", &counter, trips);
        self.guard(&more, exit, &[]);
        write(self, &counter);
        let next = self.binary("add nuw", &counter, &Value::int(trips.ty, 1));
        self.jump(header, &[next]);
        self.enter(exit);
    }

    /// The blocks in the order of their creation, so that many uses come before their definitions.
    pub(super) fn listing(&self) -> String {
        let mut text = String::new();
        for (number, block) in self.blocks.iter().enumerate().filter(|(_, block)| !block.text.is_empty()) {
            let _ = write!(text, "b{number}:\n{}", if number == 0 { &self.slots } else { "" });
            for (at, param) in block.params.iter().enumerate() {
                let sources =
                    block.edges.iter().map(|(from, values)| format!("[ {}, %b{} ]", values[at], from.0));
                let _ = writeln!(text, "  {param} = phi {} {}", param.ty, list(sources));
            }
            text += &block.text;
        }
        text
    }
}
