package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;

final class Node {
    int value;
    Node next;
    Object payload;

    Node(int value, Node next) {
        this.value = value;
        this.next = next;
    }

    /** Lists of three nodes each. */
    static Node[] lists(int count) {
        return filled(new Node[count], k -> new Node(k, new Node(-k, new Node(3 * k, null))));
    }

    /** No device runs this. */
    static synchronized void swapOnJvm(Node node) {
        Object payload = node.payload;
        node.payload = node.next;
        node.next = payload instanceof Node other ? other : node;
    }
}
