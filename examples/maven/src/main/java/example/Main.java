package example;

import dev.sunda.Sunda;
import java.util.Arrays;

/** Squares a million numbers, and says where that ran. */
public final class Main {
    public static void main(String[] args) {
        long[] squares = new long[1_000_000];
        Sunda.forEach(squares.length, i -> squares[i] = (long) i * i);
        System.out.println("sum: " + Arrays.stream(squares).sum());
        System.out.println("items compiled for the CPU: " + Sunda.statistics().items("cpu"));
    }
}
