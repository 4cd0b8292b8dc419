//! The blocks of functions.

use std::slice::SliceIndex;

use midge_ir::{
    Align, Block, ConstantKind, EntityRef, Function, Location, LoopId, Op, Predecessor, SecondaryMap,
    Successor, Type, Value, Variable,
};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Encoder, Id, Notation, Origin};
use super::piece::Piece;
use super::stream::Bits;
use crate::bitcode::codes::{block, body, single};
use crate::builtin::Builtin;
use crate::lower::LONGEST_NAME;

/// The drafts of a run of bodies. Each has a block for each body.
#[derive(Default)]
pub struct Bodies {
    pub metadata: Draft,
    pub instructions: Draft,
    pub names: Draft,
    pub attachments: Draft,
    /// The numbers of blocks, parameters and constants in each.
    counts: Vec<[u32; 3]>,
    /// The ids of the attributes, the function type and the callee of a builtin, by its types and alignments.
    pub builtins: FxHashMap<(Builtin, [Type; 4], [Align; 3]), [Id; 3]>,
}

impl Bodies {
    /// Adds a block for each body. `constants` is the draft of their constants.
    pub fn encode(&self, bits: &mut Bits, encoder: &mut Encoder<'_>, constants: &Draft) {
        let [mut constants, mut metadata, mut instructions, mut names, mut attachments] =
            [constants, &self.metadata, &self.instructions, &self.names, &self.attachments]
                .map(Draft::reader);
        for &[blocks, params, constant_count] in &self.counts {
            encoder.enter_function(params, constant_count);
            bits.block(block::FUNCTION, |bits| {
                bits.record(block::FUNCTION, body::BLOCK_COUNT, &[blocks.into()], &[]);
                encoder.block(bits, block::CONSTANTS, &mut constants);
                encoder.block(bits, block::METADATA, &mut metadata);
                encoder.records(bits, block::FUNCTION, &mut instructions);
                encoder.block(bits, block::NAMES, &mut names);
                encoder.block(bits, block::ATTACHMENTS, &mut attachments);
            });
        }
    }
}

/// The tables that are reused from body to body.
#[derive(Default)]
pub struct Numbers {
    /// The id of each parameter and result, and of each constant that has been used.
    pub values: Vec<Option<Id>>,
    blocks: Vec<u32>,
    /// The id of each location and loop that has become a node.
    pub locations: SecondaryMap<Location, Option<Id>>,
    pub loops: SecondaryMap<LoopId, Option<Id>>,
    /// The edges into the block in hand, each with its position, in the order of the text. It is only kept for phis.
    pub incoming: Vec<(Predecessor, usize)>,
}

/// The drafter of one body.
pub struct Body<'a, 'run> {
    pub piece: &'run mut Piece<'a>,
    pub drafts: &'run mut Bodies,
    pub numbers: &'run mut Numbers,
    pub function: &'a Function,
    /// The block in hand.
    pub block: Block,
    /// How many instructions, how many results and how many nodes have been drafted.
    pub instruction_count: usize,
    pub result_count: u32,
    pub node_count: usize,
    /// The last location that was stated.
    pub location: Option<Location>,
}

/// Adds `function` to `drafts`.
pub fn draft<'a>(piece: &mut Piece<'a>, drafts: &mut Bodies, numbers: &mut Numbers, function: &'a Function) {
    let (instruction_count, result_count, node_count, location) = Default::default();
    let block = function.entry();
    let mut body = Body {
        piece,
        drafts,
        numbers,
        function,
        block,
        instruction_count,
        result_count,
        node_count,
        location,
    };
    let block_count = body.number();
    body.own_attachments();
    for block in function.blocks() {
        body.block = block;
        crate::lower::order_incoming(function, block, &mut body.numbers.incoming);
        for inst in function.insts(block) {
            let (code, has_result) = (body.instruction(inst), function.ty(inst) != Type::VOID);
            body.drafts.instructions.end_instruction(code, has_result);
            body.result_count += u32::from(has_result);
            body.notes(inst);
            body.instruction_count += 1;
        }
    }
    drafts.counts.push([block_count, function.params().len() as u32, piece.pool.finish()]);
    for draft in [&mut drafts.metadata, &mut drafts.instructions, &mut drafts.names, &mut drafts.attachments]
    {
        draft.end_block();
    }
}

impl Body<'_, '_> {
    /// Numbers the parameters, blocks and results, and drafts their names. Returns the number of blocks.
    fn number(&mut self) -> u32 {
        let (function, Numbers { values, blocks, locations, loops, .. }) =
            (self.function, &mut *self.numbers);
        values.clear();
        values.resize(function.value_bound(), None);
        blocks.resize(function.block_bound(), 0);
        locations.clear();
        loops.clear();
        let has_names = self.piece.selection.part.is_none();
        let mut name = |code: u32, id: Id, variable: Option<Variable>| {
            if has_names
                && let Some(name) = variable.map(|variable| function.variable_name(variable))
                && (1..=LONGEST_NAME).contains(&name.len())
            {
                self.drafts.names.id(id).text(name).end(code);
            }
        };
        let (mut block_count, mut result_count) = (0, 0);
        for (position, &param) in function.params().iter().enumerate() {
            let id = *values[param.index()].insert(Origin::Param.plus(position));
            name(single::VALUE_NAME, id, function.notes(param).variable.expand());
        }
        for block in function.blocks() {
            name(single::BLOCK_NAME, Origin::Start.plus(block_count as usize), function.block_name(block));
            (blocks[block.index()], block_count) = (block_count, block_count + 1);
            for inst in function.insts(block).filter(|&inst| function.ty(inst) != Type::VOID) {
                let id = *values[inst.index()].insert(Origin::Instruction.plus(result_count));
                name(single::VALUE_NAME, id, function.notes(inst).variable.expand());
                result_count += 1;
            }
        }
        block_count
    }

    /// The id of `value`, or for metadata that of what it stands for.
    #[inline(always)]
    pub fn id(&mut self, value: Value) -> Id {
        self.numbers.values[value.index()].unwrap_or_else(|| self.first_use(value))
    }

    fn first_use(&mut self, value: Value) -> Id {
        let id = match (self.function.as_constant(value), self.function.op(value)) {
            (Some(constant), _) => match constant.kind {
                ConstantKind::Metadata(node) => self.piece.node(node),
                _ => self.piece.constant(&constant),
            },
            (None, Op::Forward(_)) => self.id(self.function.resolve(value)),
            (None, _) => {
                let name = &self.piece.module.globals[self.function.global()].name;
                self.piece.refuse(format_args!("`@{name}`, which uses a value that is not defined"));
                Origin::Start.plus(0)
            }
        };
        *self.numbers.values[value.index()].insert(id)
    }

    /// Whether `id` is that of the instruction in hand or of a later one.
    #[inline(always)]
    pub fn is_ahead(&self, id: Id) -> bool {
        id.counts_from(Origin::Instruction) && id.index >= self.result_count
    }

    #[inline(always)]
    pub fn literal(&mut self, number: impl Into<u64>) -> &mut Self {
        self.drafts.instructions.number(number);
        self
    }

    /// Drafts `id` as it is.
    #[inline(always)]
    pub fn plain(&mut self, id: Id) -> &mut Self {
        self.drafts.instructions.id(id);
        self
    }

    /// Drafts how far back `id` is.
    #[inline(always)]
    pub fn distance(&mut self, id: Id) -> &mut Self {
        self.drafts.instructions.id_as(Notation::Distance, id);
        self
    }

    #[inline(always)]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        let id = self.piece.ty(ty);
        self.plain(id)
    }

    /// Drafts `value`, whose type the record implies.
    #[inline(always)]
    pub fn value(&mut self, value: Value) -> &mut Self {
        let id = self.id(value);
        self.distance(id)
    }

    /// Drafts `value`, and its type if it is not yet defined.
    #[inline(always)]
    pub fn operand(&mut self, value: Value) -> &mut Self {
        let id = self.id(value);
        if self.distance(id).is_ahead(id) { self.ty(self.function.ty(value)) } else { self }
    }

    #[inline(always)]
    pub fn block_number(&mut self, block: Block) -> &mut Self {
        self.literal(self.numbers.blocks[block.index()])
    }

    /// Drafts the successors of the block in hand that are at `positions`.
    #[inline]
    pub fn successors(&mut self, positions: impl SliceIndex<[Successor], Output = [Successor]>) -> &mut Self {
        let edges = self.function.outgoing(self.block).get(positions).unwrap_or_default();
        edges.iter().fold(self, |body, edge| body.block_number(edge.block))
    }
}
