import dev.sunda.Sunda;
import java.util.Random;
import java.util.function.IntConsumer;

public class Loans {
    static final int COUNT = 100_000, MONTHS = 48;

    record Loan(float principal, float rate, float[] payments) {}

    static float balance(Loan loan) {
        float balance = loan.principal();
        for (int month = 0; month < MONTHS; month++) {
            balance = Math.max(0, balance * (1 + loan.rate()) - loan.payments()[month]);
        }
        return balance;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        Loan[] loans = new Loan[COUNT];
        for (int i = 0; i < COUNT; i++) {
            loans[i] = new Loan(random.nextFloat(10_000), random.nextFloat(0.01f), new float[MONTHS]);
            for (int month = 0; month < MONTHS; month++) {
                loans[i].payments()[month] = random.nextFloat(400);
            }
        }
        float[] balances = new float[COUNT];
        IntConsumer body = i -> balances[i] = balance(loans[i]);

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
