package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Finds the nearest word to each query, by edit distance. */
final class Fuzzy implements Job {
    private final Random random = new Random(9);
    private final List<String> dictionary = words(3000), queries = words(1000);

    private List<String> words(int count) {
        List<String> words = new ArrayList<>();
        for (int w = 0; w < count; w++) {
            int[] letters = random.ints(5 + random.nextInt(12), 'a', 'k').toArray();
            words.add(new String(letters, 0, letters.length));
        }
        return words;
    }

    private static int editDistance(String a, String b) {
        int[] above = new int[b.length() + 1], row = new int[b.length() + 1];
        for (int j = 0; j <= b.length(); j++) above[j] = j;
        for (int i = 1; i <= a.length(); i++) {
            row[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int change = above[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(change, Math.min(above[j], row[j - 1]) + 1);
            }
            int[] swap = above;
            above = row;
            row = swap;
        }
        return above[b.length()];
    }

    @Override
    public Object run(Engine engine) {
        String[] matches = new String[queries.size()];
        engine.forEach(matches.length, q -> {
            int best = Integer.MAX_VALUE;
            for (String word : dictionary) {
                int distance = editDistance(queries.get(q), word);
                if (distance < best) {
                    best = distance;
                    matches[q] = word;
                }
            }
        });
        return Arrays.stream(matches).mapToDouble(String::hashCode).toArray();
    }
}
