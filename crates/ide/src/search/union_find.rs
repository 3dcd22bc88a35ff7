//! Union-find with path halving.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node(u32);

/// Each node's parent.
#[derive(Default)]
pub(super) struct UnionFind(Vec<u32>);

impl UnionFind {
    pub(super) fn add(&mut self) -> Node {
        let node = self.0.len() as u32;
        self.0.push(node);
        Node(node)
    }

    pub(super) fn find(&mut self, Node(mut node): Node) -> Node {
        while self.0[node as usize] != node {
            let grandparent = self.0[self.0[node as usize] as usize];
            self.0[node as usize] = grandparent;
            node = grandparent;
        }
        Node(node)
    }

    pub(super) fn join(&mut self, a: Node, b: Node) {
        let (Node(a), Node(b)) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
