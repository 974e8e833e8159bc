import dev.sunda.Sunda;
import java.util.Random;
import java.util.function.IntConsumer;

public class Loans {
    static final int COUNT = 100_000, MONTHS = 48;

    static float balance(float principal, float rate, float[] payments, int loan) {
        float balance = principal;
        for (int month = 0; month < MONTHS; month++) {
            balance = Math.max(0, balance * (1 + rate) - payments[month * COUNT + loan]);
        }
        return balance;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        float[] principals = new float[COUNT], rates = new float[COUNT], payments = new float[MONTHS * COUNT];
        for (int i = 0; i < COUNT; i++) {
            principals[i] = random.nextFloat(10_000);
            rates[i] = random.nextFloat(0.01f);
            for (int month = 0; month < MONTHS; month++) {
                payments[month * COUNT + i] = random.nextFloat(400);
            }
        }
        float[] balances = new float[COUNT];
        IntConsumer body = i -> balances[i] = balance(principals[i], rates[i], payments, i);

        long unpaid = 0, best = Long.MAX_VALUE;
        for (int run = 0; run < 200; run++) {
            long start = System.nanoTime();
            Sunda.forEach(COUNT, body);
            unpaid = Sunda.reduceInt(COUNT, 0, i -> balances[i] > 0 ? 1 : 0, Integer::sum);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println("Unpaid loans: " + unpaid);
        System.out.println("Best time: " + best / 1000 + " microseconds");
        System.out.print(Sunda.explain(COUNT, body));
    }
}
