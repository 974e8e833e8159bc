package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Scores a genetic algorithm's population of delivery routes, which have time windows and a limited load. */
final class Routes implements Job {
    private static final int CAPACITY = 200;
    private static final double LATE_PENALTY = 3;

    record Customer(double x, double y, int demand, double opens, double closes) {
        double distanceTo(Customer other) {
            double dx = x - other.x, dy = y - other.y;
            return Math.sqrt(dx * dx + dy * dy);
        }
    }

    static final class Candidate {
        final List<Customer> stops;
        double cost;
        int vans;

        Candidate(List<Customer> stops) {
            this.stops = stops;
        }

        void evaluate(Customer depot) {
            Customer last = depot;
            double time = 0;
            int load = 0;
            cost = 0;
            vans = 1;
            for (Customer next : stops) {
                if (load + next.demand() > CAPACITY) {
                    cost += last.distanceTo(depot);
                    vans++;
                    last = depot;
                    time = load = 0;
                }
                double leg = last.distanceTo(next);
                time = Math.max(time + leg, next.opens());
                cost += leg + LATE_PENALTY * Math.max(0, time - next.closes());
                load += next.demand();
                last = next;
            }
            cost += last.distanceTo(depot);
        }
    }

    private final Customer depot = new Customer(50, 50, 0, 0, 1000);
    private final List<Candidate> population = new ArrayList<>();

    Routes() {
        Random random = new Random(24);
        List<Customer> customers = new ArrayList<>();
        for (int k = 0; k < 250; k++) {
            double x = random.nextDouble(100), y = random.nextDouble(100), opens = random.nextDouble(400);
            customers.add(new Customer(x, y, random.nextInt(5, 40), opens, opens + 120));
        }
        for (int k = 0; k < 10_000; k++) {
            Collections.shuffle(customers, random);
            population.add(new Candidate(new ArrayList<>(customers)));
        }
    }

    @Override
    public Object run(Engine engine) {
        engine.forEach(population, candidate -> candidate.evaluate(depot));
        return population.stream().mapToDouble(candidate -> candidate.cost + 100 * candidate.vans).toArray();
    }
}
