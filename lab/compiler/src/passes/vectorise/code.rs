//! Vector instructions on variables, from their choice until they have registers.

use std::sync::Arc;

use cyclesmith_lang::kernel::{Access, OriginId, Region, RegionKind, Statement};
use cyclesmith_lang::ops::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Variable(pub usize);

/// What `vl` and `vtype` must say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Format {
    pub bits: u32,
    /// Whether it has one element or group, and not one for each lane.
    pub single: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Holder {
    pub format: Format,
    pub is_mask: bool,
}

/// The values that fill one lane. `None` is an element that nothing reads.
pub(super) type Members = Vec<Option<NodeId>>;

pub(super) fn present(members: &[Option<NodeId>]) -> impl Iterator<Item = (usize, NodeId)> + Clone {
    (members.iter().enumerate()).filter_map(|(position, member)| Some((position, (*member)?)))
}

/// An element's worth of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Constant(u128),
    /// The bits of a node from this one up.
    Limb(NodeId, u32),
}

#[derive(Clone, Debug)]
pub(super) enum Argument {
    Immediate(u64),
    /// In a general register, of which this many bits are read.
    Scalar(Scalar, u32),
    /// In a general register, with zeros above the element.
    Extended(Scalar),
    Address {
        access: Access,
        is_secret: bool,
    },
    /// The address of a region, once these elements have been stored there.
    Staged(usize, Vec<Option<Scalar>>),
    /// The address of a region, from whose elements these nodes are then loaded.
    Extracted(usize, Vec<Option<NodeId>>),
    /// Several are the fields of a segment, in consecutive registers.
    Read(Vec<Variable>),
    Write(Vec<Variable>),
    Update {
        from: Variable,
        to: Variable,
    },
    /// In the first register.
    Mask(Variable),
}

impl Argument {
    pub(super) fn read(variable: Variable) -> Self {
        Self::Read(vec![variable])
    }

    pub(super) fn write(variable: Variable) -> Self {
        Self::Write(vec![variable])
    }

    pub(super) fn start_of(region: usize) -> Self {
        Self::Address {
            access: at(region, 0),
            is_secret: false,
        }
    }
}

pub(super) fn at(region: usize, offset: usize) -> Access {
    Access {
        region,
        offset,
        index: None,
        big_endian: false,
    }
}

/// What orders an access to memory with others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub alias: usize,
    pub writes: bool,
    /// Its statement's place in the nest.
    pub sequence: usize,
}

/// Where in the source a step comes from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub origin: OriginId,
    pub is_secret: bool,
    /// Lower for what comes earlier there.
    pub rank: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// Its place in the instruction set.
    pub instruction: usize,
    /// One for each operand but the bit that says whether it is masked.
    pub arguments: Vec<Argument>,
    pub format: Format,
    pub source: Source,
    pub reach: Option<Reach>,
    /// The span that it has to be in.
    pub span: Option<usize>,
    pub is_copy: bool,
}

impl Step {
    pub(super) fn reads(&self) -> impl Iterator<Item = Variable> {
        self.arguments
            .iter()
            .flat_map(|argument| match argument {
                Argument::Read(fields) => &fields[..],
                Argument::Update { from: only, .. } | Argument::Mask(only) => {
                    std::slice::from_ref(only)
                }
                _ => &[],
            })
            .copied()
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = Variable> {
        self.arguments
            .iter()
            .flat_map(|argument| match argument {
                Argument::Write(fields) => &fields[..],
                Argument::Update { to, .. } => std::slice::from_ref(to),
                _ => &[],
            })
            .copied()
    }

    pub(super) fn rename(&mut self, new: impl Fn(Variable) -> Variable) {
        for argument in &mut self.arguments {
            match argument {
                Argument::Read(fields) | Argument::Write(fields) => {
                    fields.iter_mut().for_each(|each| *each = new(*each))
                }
                Argument::Update { from, to } => (*from, *to) = (new(*from), new(*to)),
                Argument::Mask(only) => *only = new(*only),
                _ => {}
            }
        }
    }

    pub(super) fn scalars_read(&self) -> Vec<NodeId> {
        let node = |scalar: &Scalar| match *scalar {
            Scalar::Limb(node, _) => Some(node),
            Scalar::Constant(_) => None,
        };
        Vec::from_iter(self.arguments.iter().flat_map(|argument| match argument {
            Argument::Scalar(scalar, _) | Argument::Extended(scalar) => {
                Vec::from_iter(node(scalar))
            }
            Argument::Address { access, .. } => Vec::from_iter(access.index),
            Argument::Staged(_, elements) => elements.iter().flatten().filter_map(node).collect(),
            _ => Vec::new(),
        }))
    }

    pub(super) fn scalars_written(&self) -> impl Iterator<Item = NodeId> {
        self.arguments
            .iter()
            .flat_map(|argument| match argument {
                Argument::Extracted(_, nodes) => &nodes[..],
                _ => &[],
            })
            .flatten()
            .copied()
    }

    /// Whether it is needed even if nothing reads its variables.
    pub(super) fn is_store(&self) -> bool {
        self.writes().next().is_none()
    }
}

#[derive(Clone, Debug)]
pub(super) enum Line {
    Scalar(Statement, Option<Reach>),
    Vector(Step),
}

impl Line {
    pub(super) fn step(&self) -> Option<&Step> {
        match self {
            Self::Vector(step) => Some(step),
            Self::Scalar(..) => None,
        }
    }
}

/// What a nest's code adds to the kernel.
#[derive(Clone)]
pub(super) struct Storage {
    pub variables: Vec<Holder>,
    pub regions: Vec<Region>,
    /// The number of the first of those.
    pub first_region: usize,
}

impl Storage {
    pub(super) fn variable(&mut self, holder: Holder) -> Variable {
        self.variables.push(holder);
        Variable(self.variables.len() - 1)
    }

    pub(super) fn vector(&mut self, format: Format) -> Variable {
        self.variable(Holder {
            format,
            is_mask: false,
        })
    }

    pub(super) fn holder(&self, variable: Variable) -> Holder {
        self.variables[variable.0]
    }

    pub(super) fn buffer(&mut self, bits: u32, elements: usize, secret: bool) -> usize {
        self.region(bits, RegionKind::Buffer(elements), secret)
    }

    pub(super) fn table(&mut self, bits: u32, elements: Arc<[u128]>) -> usize {
        self.region(bits, RegionKind::Constant(elements), false)
    }

    fn region(&mut self, width: u32, kind: RegionKind, secret: bool) -> usize {
        self.regions.push(Region {
            name: "vector".into(),
            width,
            kind,
            secret,
        });
        self.first_region + self.regions.len() - 1
    }
}
