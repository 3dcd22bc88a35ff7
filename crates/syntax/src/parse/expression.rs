//! Expressions and initializers.

use super::{NameClass, Parser};
use crate::tree::{
    Association, BinaryOp, DeclId, Designator, ExprId, ExprKind, Node, Query, UnaryOp,
};
use crate::tree::{BaseType, Expr};
use crate::{List, TokenId, TokenKind, limits};

impl Parser<'_> {
    #[inline(always)]
    fn push_expr(&mut self, first: TokenId, kind: ExprKind) -> ExprId {
        let mut height = 0;
        self.tree.expr_children(kind, &mut |child| match child {
            Node::Expr(child) => height = height.max(self.tree[child].height),
            Node::Stmt(_) => height = self.tallest,
        });
        height += 1;
        if height > self.tallest {
            self.tallest = height;
            if height as usize > limits::CHAIN {
                self.halt(format!("This expression chains over {} operators", limits::CHAIN));
            }
        }
        ExprId::new(self.tree.exprs.push(Expr { kind, range: self.range_from(first), height }))
    }

    pub(super) fn finish_exprs(&mut self, start: usize) -> List<ExprId> {
        self.tree.expr_lists.push_list(self.open_exprs.drain(start..))
    }

    /// `expression = assignment ("," assignment)*`
    pub(super) fn expression(&mut self) -> ExprId {
        let first = self.position();
        let expr = self.assignment();
        if !self.at(TokenKind::Comma) || self.at_mistyped_semicolon(false) {
            return expr;
        }
        let start = self.open_exprs.len();
        self.open_exprs.push(expr);
        while !self.at_mistyped_semicolon(false) && self.eat(TokenKind::Comma) {
            let next = self.assignment();
            self.open_exprs.push(next);
        }
        let operands = self.finish_exprs(start);
        self.push_expr(first, ExprKind::Comma(operands))
    }

    /// `assignment = conditional (assignment-operator assignment)?`
    pub(super) fn assignment(&mut self) -> ExprId {
        let first = self.position();
        let target = self.conditional();
        let op = BinaryOp::from_assignment(self.kind);
        if op.is_none() && !self.at(TokenKind::Equal) {
            return target;
        }
        self.bump();
        let value = self.nested(Self::assignment);
        self.push_expr(first, ExprKind::Assign { op, target, value })
    }

    /// `conditional = binary ("?" expression? ":" conditional)?`
    #[inline]
    pub(super) fn conditional(&mut self) -> ExprId {
        let first = self.position();
        let operand = self.unary();
        let condition = self.binary(first, operand, 1);
        if self.at(TokenKind::Question) {
            self.conditional_arms(first, condition)
        } else {
            condition
        }
    }

    fn conditional_arms(&mut self, first: TokenId, condition: ExprId) -> ExprId {
        let question = self.bump();
        let then = (!self.at(TokenKind::Colon)).then(|| self.nested(Self::expression));
        if !self.eat(TokenKind::Colon) {
            let error =
                self.syntax_error(self.here(), "Expected `:` and the value for a false condition.");
            self.report(error.with_note(self.source.display(question), "The `?` is here."));
        }
        let otherwise = self.nested(Self::conditional);
        self.push_expr(first, ExprKind::Conditional { condition, then, otherwise })
    }

    /// Precedence climbing: extends `left` by operators that bind at least as tightly as `lowest`.
    fn binary(&mut self, first: TokenId, mut left: ExprId, lowest: u8) -> ExprId {
        while let Some(op) = BinaryOp::from_token(self.kind).filter(|op| op.precedence() >= lowest)
        {
            self.bump();
            let right_first = self.position();
            let mut right = self.unary();
            if BinaryOp::from_token(self.kind)
                .is_some_and(|next| next.precedence() > op.precedence())
            {
                right = self.binary(right_first, right, op.precedence() + 1);
            }
            left = self.push_expr(first, ExprKind::Binary { op, left, right });
        }
        left
    }

    /// `unary = prefix-operator unary | query | cast | primary postfix`
    fn unary(&mut self) -> ExprId {
        let first = self.position();
        let op = match self.kind {
            TokenKind::Identifier if !self.is_type_name(0) => {
                self.bump();
                let name = self.push_expr(first, ExprKind::Name);
                return self.postfix(first, name);
            }
            TokenKind::Number => {
                self.bump();
                let number = self.push_expr(first, ExprKind::Number);
                return self.postfix(first, number);
            }
            TokenKind::Plus => UnaryOp::Plus,
            TokenKind::Minus => UnaryOp::Negate,
            TokenKind::Bang => UnaryOp::Not,
            TokenKind::Tilde => UnaryOp::Complement,
            TokenKind::Star => UnaryOp::Dereference,
            TokenKind::Amp => UnaryOp::AddressOf,
            TokenKind::PlusPlus => UnaryOp::PreIncrement,
            TokenKind::MinusMinus => UnaryOp::PreDecrement,
            TokenKind::SizeOf => return self.nested(|this| this.query(Query::SizeOf)),
            TokenKind::AlignOf => return self.nested(|this| this.query(Query::AlignOf)),
            TokenKind::VecStep => return self.nested(|this| this.query(Query::VecStep)),
            TokenKind::OpenParen if self.starts_cast() => return self.nested(Self::cast),
            TokenKind::Extension => {
                self.bump();
                return self.nested(Self::unary);
            }
            _ => {
                let primary = self.nested(Self::primary);
                return self.postfix(first, primary);
            }
        };
        self.bump();
        let operand = self.nested(Self::unary);
        self.push_expr(first, ExprKind::Unary { op, operand })
    }

    /// At a `(`. An undeclared name counts as a type where nothing else would parse.
    fn starts_cast(&self) -> bool {
        use TokenKind::*;
        self.starts_type(1)
            || self.class(1) == Some(NameClass::Undeclared)
                && match (self.peek(2), self.peek(3)) {
                    (CloseParen, Identifier | Number | OpenBrace) => !self.starts_line(3),
                    (Star, CloseParen) => true,
                    (Star, Star) => self.peek(4) == CloseParen,
                    (second, _) => second.is_specifier(),
                }
    }

    /// `cast = "(" type ")" (unary | initializer-list postfix | "(" arguments ")" postfix)`
    fn cast(&mut self) -> ExprId {
        let first = self.bump();
        let ty = self.type_name();
        self.close(TokenKind::CloseParen, first);
        let is_literal = self.at(TokenKind::OpenParen)
            && self.peek(1) != TokenKind::OpenBrace
            && !self.starts_cast();
        let kind = if self.at(TokenKind::OpenBrace) && !self.is_recovering {
            ExprKind::CompoundLiteral { ty, list: self.initializer() }
        } else if is_literal && self.names_vector(ty) {
            ExprKind::VectorLiteral { ty, elements: self.arguments(false) }
        } else {
            let operand = self.unary();
            return self.push_expr(first, ExprKind::Cast { ty, operand });
        };
        let literal = self.push_expr(first, kind);
        self.postfix(first, literal)
    }

    fn names_vector(&self, ty: DeclId) -> bool {
        let declaration = &self.tree[ty];
        matches!(declaration.specifiers.base, BaseType::Named(_))
            && self.is_vector(&declaration.specifiers, &self.tree[declaration.declarators][0])
    }

    /// `query = ("sizeof" | "_Alignof" | "vec_step") ("(" type ")" | unary)`
    fn query(&mut self, op: Query) -> ExprId {
        let first = self.bump();
        let after_parens = self.after_brackets(0, TokenKind::OpenParen, TokenKind::CloseParen);
        let is_literal =
            after_parens.is_some_and(|after| matches!(self.peek(after), TokenKind::OpenBrace));
        let operand = if self.at(TokenKind::OpenParen) && self.starts_cast() && !is_literal {
            self.parenthesized_operand()
        } else {
            self.unary()
        };
        self.push_expr(first, ExprKind::Query { op, operand })
    }

    /// `"(" (type | expression) ")"`
    pub(super) fn parenthesized_operand(&mut self) -> ExprId {
        let (open, is_type) = (self.position(), self.starts_cast());
        self.expect(TokenKind::OpenParen);
        let operand = if is_type { self.type_operand() } else { self.expression() };
        self.close(TokenKind::CloseParen, open.min(self.previous()));
        operand
    }

    fn type_operand(&mut self) -> ExprId {
        let first = self.position();
        let ty = self.type_name();
        self.push_expr(first, ExprKind::Type(ty))
    }

    /// `postfix = ("[" expression "]" | "(" arguments ")" | ("." | "->") name | "++" | "--")*`
    #[inline]
    fn postfix(&mut self, first: TokenId, operand: ExprId) -> ExprId {
        use TokenKind::*;
        let has_suffix =
            matches!(self.kind, OpenBracket | OpenParen | Dot | Arrow | PlusPlus | MinusMinus);
        if has_suffix { self.suffixes(first, operand) } else { operand }
    }

    fn suffixes(&mut self, first: TokenId, mut operand: ExprId) -> ExprId {
        loop {
            let kind = match self.kind {
                TokenKind::OpenBracket => {
                    let open = self.bump();
                    let index = self.nested(Self::expression);
                    self.close(TokenKind::CloseBracket, open);
                    ExprKind::Index { base: operand, index }
                }
                TokenKind::OpenParen => {
                    match self.source.text(self.source[self.previous()]).strip_prefix("__builtin_")
                    {
                        Some("offsetof") => self.nested(Self::offset_of),
                        intrinsic => ExprKind::Call {
                            callee: operand,
                            arguments: self.arguments(intrinsic.is_some()),
                        },
                    }
                }
                TokenKind::Dot | TokenKind::Arrow => {
                    let is_arrow = self.at(TokenKind::Arrow);
                    self.bump();
                    ExprKind::Member { base: operand, is_arrow, name: self.member_name() }
                }
                TokenKind::PlusPlus | TokenKind::MinusMinus => {
                    let op = if self.at(TokenKind::PlusPlus) {
                        UnaryOp::PostIncrement
                    } else {
                        UnaryOp::PostDecrement
                    };
                    self.bump();
                    ExprKind::Unary { op, operand }
                }
                _ => return operand,
            };
            operand = self.push_expr(first, kind);
        }
    }

    fn member_name(&mut self) -> Option<TokenId> {
        // While `a.` is being typed, the declaration on the next line is not its member.
        let is_next_statement =
            self.starts_line(0) && self.is_type_name(0) && self.peek(1) == TokenKind::Identifier;
        let name = if is_next_statement { None } else { self.take(TokenKind::Identifier) };
        if name.is_none() {
            self.expected("a member");
        }
        name
    }

    /// `arguments = "(" (assignment ("," assignment)*)? ")"`
    pub(super) fn arguments(&mut self, allows_types: bool) -> List<ExprId> {
        let (open, start) = (self.bump(), self.open_exprs.len());
        let mut has_more = !self.at(TokenKind::CloseParen);
        while has_more {
            let is_type = allows_types && self.starts_type(0);
            let argument = if is_type {
                self.nested(Self::type_operand)
            } else {
                self.nested(Self::assignment)
            };
            self.open_exprs.push(argument);
            has_more = self.eat(TokenKind::Comma);
        }
        self.close(TokenKind::CloseParen, open);
        self.finish_exprs(start)
    }

    /// `"(" type "," name designator* ")"`
    fn offset_of(&mut self) -> ExprKind {
        let open = self.bump();
        let ty = self.type_name();
        self.expect(TokenKind::Comma);
        let field = Designator::Field { dot: self.previous(), name: self.member_name() };
        let path = self.designators(vec![field]);
        self.close(TokenKind::CloseParen, open);
        ExprKind::OffsetOf { ty, path }
    }

    fn primary(&mut self) -> ExprId {
        let first = self.position();
        let kind = match self.kind {
            TokenKind::OpenParen => {
                self.bump();
                let is_block = self.at(TokenKind::OpenBrace);
                let kind = if is_block {
                    ExprKind::Statements(self.block())
                } else {
                    ExprKind::Paren(self.expression())
                };
                self.close(TokenKind::CloseParen, first);
                kind
            }
            TokenKind::String => {
                while self.eat(TokenKind::String) {}
                ExprKind::String
            }
            TokenKind::Character | TokenKind::True | TokenKind::False => {
                let (is_character, is_true) =
                    (self.at(TokenKind::Character), self.at(TokenKind::True));
                self.bump();
                if is_character { ExprKind::Character } else { ExprKind::Bool(is_true) }
            }
            TokenKind::GenericSelection => self.selection(),
            TokenKind::Caret
                if matches!(self.peek(1), TokenKind::OpenParen | TokenKind::OpenBrace)
                    || self.starts_type(1) =>
            {
                self.block_literal()
            }
            _ if self.is_keyword_used_as_name(0) => {
                self.bump();
                ExprKind::Error
            }
            _ if self.starts_type(0) && self.peek(1) == TokenKind::OpenParen => {
                self.constructor_call()
            }
            _ => {
                self.expected("an expression");
                self.eat(TokenKind::Invalid);
                ExprKind::Error
            }
        };
        self.push_expr(first, kind)
    }

    /// `float4(1, 2, 3, 4)`, as in GLSL and C++.
    fn constructor_call(&mut self) -> ExprKind {
        let name = self.text(0);
        let error = self.syntax_error(
            self.here(),
            format!("OpenCL C has no constructors. Write `({name})(...)`."),
        );
        let place = self.source.editable(self.position());
        self.report(error.with_fix(format!("Change to `({name})`"), place, format!("({name})")));
        let first = self.bump();
        let callee = self.push_expr(first, ExprKind::Error);
        ExprKind::Call { callee, arguments: self.arguments(false) }
    }

    /// `"_Generic" "(" assignment ("," (type | "default") ":" assignment)* ")"`
    fn selection(&mut self) -> ExprKind {
        let keyword = self.bump();
        self.expect(TokenKind::OpenParen);
        let operand = self.assignment();
        let mut associations = Vec::new();
        while self.eat(TokenKind::Comma) {
            let ty = (!self.eat(TokenKind::Default)).then(|| self.type_name());
            self.expect(TokenKind::Colon);
            associations.push(Association { ty, value: self.assignment() });
        }
        self.close(TokenKind::CloseParen, keyword);
        ExprKind::Selection {
            operand,
            associations: self.tree.associations.push_list(associations),
        }
    }

    /// `"^" (type | parameters)? block`
    fn block_literal(&mut self) -> ExprKind {
        self.bump();
        let mut parameters = List::EMPTY;
        if self.at(TokenKind::OpenParen) {
            parameters = self.parameters().0;
        } else if !self.at(TokenKind::OpenBrace) {
            let ty = self.type_name();
            parameters = self
                .parameter_list(&self.tree[self.tree[ty].declarators][0])
                .unwrap_or(List::EMPTY);
        }
        if !self.at(TokenKind::OpenBrace) {
            self.expected("the body of a block");
            return ExprKind::Error;
        }
        ExprKind::Block { parameters, body: self.block_with(parameters) }
    }

    /// `initializer = assignment | "{" (designated ("," designated)* ","?)? "}"`
    pub(super) fn initializer(&mut self) -> ExprId {
        let Some(open) = self.take(TokenKind::OpenBrace) else { return self.assignment() };
        let start = self.open_exprs.len();
        while !matches!(self.kind, TokenKind::CloseBrace | TokenKind::Semicolon | TokenKind::End) {
            let before = self.index;
            let element = self.nested(Self::designated);
            self.open_exprs.push(element);
            if !self.eat(TokenKind::Comma)
                && !matches!(self.kind, TokenKind::CloseBrace | TokenKind::Semicolon)
            {
                self.expected("`,` or `}`");
                self.seek(self.index.max(before + 1));
            }
        }
        self.close(TokenKind::CloseBrace, open);
        let elements = self.finish_exprs(start);
        self.push_expr(open, ExprKind::InitializerList(elements))
    }

    /// `designated = (designator+ "=" | name ":")? initializer`
    fn designated(&mut self) -> ExprId {
        let first = self.position();
        let designators = match self.kind {
            TokenKind::Identifier if self.peek(1) == TokenKind::Colon => {
                self.seek(self.index + 2);
                self.tree
                    .designators
                    .push_list([Designator::Field { dot: first.previous(), name: Some(first) }])
            }
            TokenKind::Dot | TokenKind::OpenBracket => {
                let designators = self.designators(Vec::new());
                if !self.eat(TokenKind::Equal)
                    && self.source[self.previous()].kind != TokenKind::CloseBracket
                {
                    self.expected("`=`");
                }
                designators
            }
            _ => return self.initializer(),
        };
        let value = self.initializer();
        self.push_expr(first, ExprKind::Designated { designators, value })
    }

    /// `designator = "." name | "[" conditional ("..." conditional)? "]"`
    fn designators(&mut self, mut designators: Vec<Designator>) -> List<Designator> {
        loop {
            if let Some(dot) = self.take(TokenKind::Dot) {
                designators.push(Designator::Field { dot, name: self.member_name() });
            } else if let Some(open) = self.take(TokenKind::OpenBracket) {
                let first = self.conditional();
                let last = self.eat(TokenKind::Ellipsis).then(|| self.conditional());
                self.close(TokenKind::CloseBracket, open);
                designators.push(Designator::Index { first, last });
            } else {
                return self.tree.designators.push_list(designators);
            }
        }
    }
}
