//! The expressions of `#if`, by precedence climbing over 64-bit integers.

use super::{Preprocessed, Preprocessor};
use crate::literal::{self, Number};
use crate::tree::BinaryOp;
use crate::{Token, TokenKind, limits};

impl Preprocessor<'_> {
    /// Reads and evaluates the rest of the line. A malformed condition is false.
    pub(super) fn condition(&mut self, directive: Token) -> bool {
        let written = self.rest_of_line();
        self.is_in_condition = true;
        let tokens = self.expanded(&written);
        self.is_in_condition = false;
        for &token in tokens.iter().filter(|token| token.kind == TokenKind::Identifier) {
            self.mention(token, false);
        }
        evaluate(&self.out, &tokens, directive).map(|it| it != 0).unwrap_or_else(
            |(token, message)| {
                self.error(self.out.token_span(token), message);
                false
            },
        )
    }

    /// `defined name` or `defined ( name )`. Returns the token that replaces it.
    pub(super) fn defined_operator(&mut self, operator: Token) -> Token {
        let has_parens = self.next_is_open_paren();
        if has_parens {
            self.next_raw();
        }
        let name = self.next_raw();
        if name.kind != TokenKind::Identifier
            || has_parens && self.next_raw().kind != TokenKind::CloseParen
        {
            self.error(
                self.out.token_span(operator),
                "Expected `defined NAME` or `defined(NAME)`.",
            );
        }
        let is_defined = name.kind == TokenKind::Identifier && self.mention(name, false);
        self.synthesize(operator, TokenKind::Number, if is_defined { "1" } else { "0" })
    }
}

/// `previous` gets the error if there are no tokens.
pub(super) fn evaluate(
    source: &Preprocessed,
    tokens: &[Token],
    previous: Token,
) -> Result<i128, (Token, String)> {
    let mut evaluator = Evaluator { source, tokens, previous, depth: 0 };
    let Value { bits, is_unsigned } = evaluator.comma(true)?;
    match evaluator.tokens.first() {
        Some(&extra) => {
            Err((extra, format!("Expected an operator before `{}`.", source.text(extra))))
        }
        None => Ok(if is_unsigned { bits.into() } else { (bits as i64).into() }),
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Value {
        Value { bits: value.into() as u64, is_unsigned: false }
    }
}

type Outcome = Result<Value, (Token, String)>;

/// In each method, `is_live` is false where `&&`, `||` or `?:` ignore the value.
struct Evaluator<'a> {
    source: &'a Preprocessed,
    tokens: &'a [Token],
    previous: Token,
    depth: usize,
}

impl Evaluator<'_> {
    fn next(&mut self) -> Option<Token> {
        self.previous = *self.tokens.split_off_first()?;
        Some(self.previous)
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        self.tokens.first().is_some_and(|token| token.kind == kind) && self.next().is_some()
    }

    fn expect(&mut self, kind: TokenKind) -> Result<(), (Token, String)> {
        let message =
            || format!("Expected `{}` in the condition.", kind.punctuation().unwrap_or_default());
        if self.eat(kind) { Ok(()) } else { Err((self.previous, message())) }
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth >= limits::NESTING {
            return Err((
                self.previous,
                format!("The condition is nested over {} deep.", limits::NESTING),
            ));
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn comma(&mut self, is_live: bool) -> Outcome {
        let mut value = self.conditional(is_live)?;
        while self.eat(TokenKind::Comma) {
            value = self.conditional(is_live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, is_live: bool) -> Outcome {
        let condition = self.binary(1, is_live)?;
        if !self.eat(TokenKind::Question) {
            return Ok(condition);
        }
        let is_true = condition.bits != 0;
        let then = self.nested(|this| this.comma(is_live && is_true))?;
        self.expect(TokenKind::Colon)?;
        let otherwise = self.nested(|this| this.conditional(is_live && !is_true))?;
        let bits = if is_true { then.bits } else { otherwise.bits };
        Ok(Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    fn binary(&mut self, lowest: u8, is_live: bool) -> Outcome {
        let mut left = self.unary(is_live)?;
        while let Some(op) = self.tokens.first().and_then(|token| BinaryOp::from_token(token.kind))
            && op.precedence() >= lowest
        {
            self.next();
            let operator = self.previous;
            let is_decided =
                op == BinaryOp::And && left.bits == 0 || op == BinaryOp::Or && left.bits != 0;
            let right = self.binary(op.precedence() + 1, is_live && !is_decided)?;
            let is_unsigned = left.is_unsigned || right.is_unsigned && !op.is_shift();
            left = match op.apply(left.bits, right.bits, is_unsigned) {
                Some(bits) => Value {
                    bits,
                    is_unsigned: is_unsigned && !op.is_comparison() && !op.is_logical(),
                },
                None if is_live => {
                    return Err((operator, "The condition divides by zero.".to_owned()));
                }
                None => left,
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Outcome {
        let Some(token) = self.next() else {
            return Err((
                self.previous,
                "Expected a value at the end of the condition.".to_owned(),
            ));
        };
        let text = self.source.text(token);
        let mut operand = || self.nested(|this| this.unary(is_live));
        match token.kind {
            TokenKind::Plus => operand(),
            TokenKind::Minus => {
                operand().map(|value| Value { bits: value.bits.wrapping_neg(), ..value })
            }
            TokenKind::Tilde => operand().map(|value| Value { bits: !value.bits, ..value }),
            TokenKind::Bang => operand().map(|value| Value::signed(value.bits == 0)),
            TokenKind::OpenParen => {
                let value = self.nested(|this| this.comma(is_live))?;
                self.expect(TokenKind::CloseParen).map(|()| value)
            }
            TokenKind::Identifier if self.eat(TokenKind::OpenParen) => Err((
                token,
                format!("`{text}` is not a macro with parameters, so a condition cannot call it."),
            )),
            TokenKind::Identifier => Ok(Value::signed(text == "true")),
            TokenKind::Character => Ok(Value::signed(literal::character(text).unwrap_or(0))),
            TokenKind::Number => match literal::number(text).map_err(|message| (token, message))? {
                Number::Integer { value, is_unsigned, .. } => {
                    Ok(Value { bits: value, is_unsigned: is_unsigned || value > i64::MAX as u64 })
                }
                Number::Float { .. } => {
                    Err((token, format!("A condition takes only integers, not `{text}`.")))
                }
            },
            _ => Err((token, format!("Expected a value in the condition, not `{text}`."))),
        }
    }
}
