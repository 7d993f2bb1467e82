//! The grammar of what stands at the top of a file.

use std::rc::Rc;

use super::ast::{
    Definition, Expr, Function, Import, Item, ItemKind, Name, Parameter, Registers, Test,
};
use super::lexer::Token;
use super::parser::{Parsed, Parser};

const ITEM_WORDS: &[&str] = &[
    "fn",
    "routine",
    "const",
    "param",
    "type",
    "state",
    "import",
    "include",
    "entry",
    "test",
    "assert",
    "base",
    "extension",
    "descriptor",
    "word",
    "registers",
    "insn",
];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Parsed<Vec<Item>> {
        let mut items = Vec::new();
        while *self.peek() != Token::End {
            items.push(self.item()?);
        }
        Ok(items)
    }

    fn items_in_braces(&mut self) -> Parsed<Vec<Item>> {
        let open = self.expect("{")?;
        let mut items = Vec::new();
        while !self.closes(open)? {
            items.push(self.nested(Self::item)?);
        }
        Ok(items)
    }

    fn item(&mut self) -> Parsed<Item> {
        let span = self.span();
        let routine = self.eat("routine");
        let kind = if routine || self.eat("fn") {
            let function = self.function(routine)?;
            ItemKind::Define(
                function.name.clone(),
                Rc::new(Definition::Function(function)),
            )
        } else if self.eat("entry") {
            ItemKind::Entry(self.function(false)?)
        } else if self.eat("test") {
            ItemKind::Test(Rc::new(self.test()?))
        } else if self.eat("insn") {
            ItemKind::Instruction(Box::new(self.instruction()?))
        } else if self.eat("descriptor") {
            ItemKind::Descriptor(self.settings()?)
        } else if self.eat("if") {
            let (condition, then) = (self.condition()?, self.items_in_braces()?);
            let otherwise = self.after("else", |parser| {
                if parser.at("if") {
                    Ok(vec![parser.nested(Self::item)?])
                } else {
                    parser.items_in_braces()
                }
            })?;
            ItemKind::If(condition, then, otherwise.unwrap_or_default())
        } else if self.eat("for") {
            let pattern = self.pattern()?;
            self.expect("in")?;
            ItemKind::For(pattern, self.expression()?, self.items_in_braces()?)
        } else {
            let kind = self.one_line_item()?;
            self.expect(";")?;
            kind
        };
        Ok(Item { kind, span })
    }

    fn one_line_item(&mut self) -> Parsed<ItemKind> {
        let define = |name, definition| ItemKind::Define(name, Rc::new(definition));
        let secret = self.eat("secret");
        if secret && !self.at("state") {
            return Err(self.unexpected("`state`"));
        }
        Ok(if self.eat("const") {
            let (name, ty) = (self.name()?, self.after(":", Self::ty)?);
            self.expect("=")?;
            define(name, Definition::Constant(ty, self.expression()?))
        } else if self.eat("param") {
            let (name, ty) = (self.name()?, self.after(":", Self::ty)?);
            define(
                name,
                Definition::Parameter(ty, self.after("=", Self::expression)?),
            )
        } else if self.eat("type") {
            let name = self.name()?;
            self.expect("=")?;
            define(name, Definition::Type(self.ty()?))
        } else if self.eat("state") {
            let name = self.name()?;
            self.expect(":")?;
            let (ty, initial) = (self.ty()?, self.after("=", Self::expression)?);
            define(
                name,
                Definition::State {
                    secret,
                    ty,
                    initial,
                },
            )
        } else if self.eat("import") {
            let quoted = matches!(self.peek(), Token::Text(_));
            let import = self.import()?;
            if quoted && !self.at("as") {
                return Err(self
                    .unexpected("`as`")
                    .help("name the module: `import \"./file.kernel\" as name;`"));
            }
            let name = self
                .after("as", Self::name)?
                .unwrap_or_else(|| import.file.clone());
            define(name, Definition::Import(import))
        } else if self.eat("include") {
            ItemKind::Include(self.import()?)
        } else if self.at("assert") {
            ItemKind::Assert(self.postfix()?)
        } else if self.eat("base") {
            ItemKind::Base(self.name_or_text()?)
        } else if self.eat("extension") {
            ItemKind::Extension(self.name_or_text()?)
        } else if self.eat("word") {
            ItemKind::Word(self.expression()?)
        } else if self.eat("registers") {
            let name = self.name()?;
            self.expect(":")?;
            let ty = self.ty()?;
            let (zero, names) = (
                self.after("zero", Self::expression)?,
                self.after("names", Self::expression)?,
            );
            ItemKind::Registers(Box::new(Registers {
                name,
                ty,
                zero,
                names,
            }))
        } else {
            let error = self.unexpected("an item such as `fn`, `const`, `entry` or `insn`");
            return Err(match *self.peek() {
                Token::Word("let" | "buffer" | "static") => error
                    .help("outside a function, use `const` for a value and `state` for storage"),
                Token::Word("use") => error.help("use `import`"),
                Token::Word(word) => error.suggest(word, ITEM_WORDS.iter().copied()),
                _ => error,
            });
        })
    }

    fn named_argument(&mut self) -> Parsed<(Name, Expr)> {
        if *self.peek_ahead(1) != Token::Punctuation("=") {
            return Err(self
                .unexpected("`name = value`")
                .help("arguments here are given by name"));
        }
        let name = self.name()?;
        self.advance();
        Ok((name, self.expression()?))
    }

    fn settings(&mut self) -> Parsed<Vec<(Name, Expr)>> {
        let open = self.expect("{")?;
        let mut settings = Vec::new();
        while !self.closes(open)? {
            let key = self.name()?;
            self.expect("=")?;
            settings.push((key, self.expression()?));
            self.expect(";")?;
        }
        Ok(settings)
    }

    fn import(&mut self) -> Parsed<Import> {
        let file = self.name_or_text()?;
        let arguments = if self.at("(") {
            self.parenthesised(Self::named_argument)?
        } else {
            Vec::new()
        };
        Ok(Import { file, arguments })
    }

    fn function(&mut self, routine: bool) -> Parsed<Rc<Function>> {
        let name = self.name()?;
        let parameters = self.parenthesised(|parser| {
            let (secret, pattern) = (parser.eat_modifier("secret"), parser.pattern()?);
            if !parser.eat(":") {
                return Err(parser
                    .unexpected("`:`")
                    .help("give each parameter a type, or `_` to take any"));
            }
            Ok(Parameter {
                secret,
                pattern,
                ty: parser.ty()?,
            })
        })?;
        let result = self.after("->", Self::ty)?;
        Ok(Rc::new(Function {
            name,
            routine,
            parameters,
            result,
            body: self.block()?,
        }))
    }

    fn test(&mut self) -> Parsed<Test> {
        let name = self.name_or_text()?;
        let open = self.expect("{")?;
        let mut calls = Vec::new();
        while !self.closes(open)? {
            calls.push((self.name()?, self.parenthesised(Self::named_argument)?));
            if !self.at("}") {
                self.expect(";")?;
            }
        }
        Ok(Test { name, calls })
    }
}
