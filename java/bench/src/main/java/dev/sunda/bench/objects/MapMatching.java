package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Finds the road that is nearest to each position that a fleet reported. */
final class MapMatching implements Job {
    record Point(double x, double y) {
        double squaredDistanceTo(Point from, Point to) {
            double dx = to.x - from.x, dy = to.y - from.y;
            double along = Math.max(0, Math.min(1, ((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy)));
            double gapX = from.x + along * dx - x, gapY = from.y + along * dy - y;
            return gapX * gapX + gapY * gapY;
        }
    }

    record Road(int id, boolean forLorries, List<Point> course) {}

    record Report(Point position, boolean isLorry) {}

    private final List<Road> roads = new ArrayList<>();
    private final List<Report> reports = new ArrayList<>();

    MapMatching() {
        Random random = new Random(22);
        for (int id = 0; id < 80; id++) {
            List<Point> course = new ArrayList<>(List.of(anywhere(random)));
            for (int bends = random.nextInt(3, 20); bends > 0; bends--) {
                Point last = course.get(course.size() - 1);
                course.add(new Point(last.x + 150 * random.nextGaussian(), last.y + 150 * random.nextGaussian()));
            }
            roads.add(new Road(id, random.nextInt(3) > 0, course));
        }
        for (int k = 0; k < 20_000; k++) reports.add(new Report(anywhere(random), random.nextInt(5) == 0));
    }

    private static Point anywhere(Random random) {
        return new Point(random.nextDouble(10_000), random.nextDouble(10_000));
    }

    @Override
    public Object run(Engine engine) {
        int[] matches = new int[reports.size()];
        engine.forEach(matches.length, i -> {
            Report report = reports.get(i);
            Road nearest = null;
            double least = Double.POSITIVE_INFINITY;
            for (Road road : roads) {
                if (report.isLorry() && !road.forLorries()) continue;
                List<Point> course = road.course();
                for (int k = 1; k < course.size(); k++) {
                    double distance = report.position().squaredDistanceTo(course.get(k - 1), course.get(k));
                    if (distance < least) {
                        least = distance;
                        nearest = road;
                    }
                }
            }
            matches[i] = nearest == null ? -1 : nearest.id();
        });
        return matches;
    }
}
