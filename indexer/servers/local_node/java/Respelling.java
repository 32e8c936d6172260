package warcdex;

import java.io.IOException;
import java.io.Reader;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.lucene.analysis.charfilter.BaseCharFilter;

/**
 * Gives the text and the offsets of Lucene's MappingCharFilter. That one handles each character by
 * itself, where this one copies whole runs to which no rule applies.
 */
final class Respelling extends BaseCharFilter {
    private static final int LONGEST_RULE = 8;

    private record Rule(char[] old, char[] replacement, Rule next) {}

    static final class Rules {
        private static final Pattern ESCAPED = Pattern.compile(
            "((?:\\\\u\\p{XDigit}{4}){1,%d})=>((?:\\\\u\\p{XDigit}{4}){0,%<d})"
                .formatted(LONGEST_RULE));

        /** By the two bytes of the first character. Each leads on to the next shorter rule. */
        private final Rule[][] longest = new Rule[256][];

        /** Null unless they are valid, short and written as the template has them. */
        static Rules of(List<String> lines) {
            var shortestFirst = new TreeMap<String, String>(
                Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
            for (String line : lines) {
                var sides = ESCAPED.matcher(line);
                if (!sides.matches()) return null;
                String old = unescaped(sides.group(1));
                if (shortestFirst.put(old, unescaped(sides.group(2))) != null) return null;
            }
            var rules = new Rules();
            shortestFirst.forEach((old, now) -> rules.add(old.toCharArray(), now.toCharArray()));
            return lines.isEmpty() ? null : rules;
        }

        private static String unescaped(String side) {
            var units = new StringBuilder();
            for (int at = 0; at < side.length(); at += 6) {
                units.append((char) Integer.parseInt(side, at + 2, at + 6, 16));
            }
            return units.toString();
        }

        private void add(char[] old, char[] replacement) {
            int high = old[0] >> 8, low = old[0] & 0xFF;
            if (longest[high] == null) longest[high] = new Rule[256];
            longest[high][low] = new Rule(old, replacement, longest[high][low]);
        }

        private Rule longestAt(char[] text, int at, int end) {
            Rule[] block = longest[text[at] >> 8];
            if (block == null) return null;
            for (Rule rule = block[text[at] & 0xFF]; rule != null; rule = rule.next) {
                int same = 1;
                while (same < rule.old.length && at + same < end
                        && text[at + same] == rule.old[same]) same++;
                if (same == rule.old.length) return rule;
            }
            return null;
        }
    }

    private final Rules rules;
    private final char[] text = new char[512];
    private int at, filled, given;
    private boolean ended;
    /** A replacement, which may reach into the next call. */
    private char[] owed = {};
    private int paid;

    Respelling(Rules rules, Reader input) {
        super(input);
        this.rules = rules;
    }

    @Override
    public int read(char[] out, int offset, int length) throws IOException {
        int count = 0;
        while (count < length) {
            if (paid < owed.length) {
                out[offset + count++] = owed[paid++];
                continue;
            }
            if (!ended && filled - at < LONGEST_RULE) refill();
            if (at == filled) break;
            // Up to here, the whole of any rule is in view.
            int stop = Math.min(ended ? filled : filled - LONGEST_RULE + 1, at + length - count);
            int end = at;
            Rule rule = null;
            while (end < stop && (rule = rules.longestAt(text, end, filled)) == null) end++;
            System.arraycopy(text, at, out, offset + count, end - at);
            count += end - at;
            at = end;
            if (rule != null) apply(rule, given + count);
        }
        given += count;
        return count == 0 && length > 0 ? -1 : count;
    }

    private void apply(Rule rule, int place) {
        int old = rule.old.length, now = rule.replacement.length, shift = getLastCumulativeDiff();
        if (now < old) addOffCorrectMap(place + now, shift + old - now);
        // Further characters all point at the last one that they replace.
        for (int i = old; i < now; i++) addOffCorrectMap(place + i, shift + old - i - 1);
        at += old;
        owed = rule.replacement;
        paid = 0;
    }

    private void refill() throws IOException {
        filled -= at;
        System.arraycopy(text, at, text, 0, filled);
        at = 0;
        while (!ended && filled < LONGEST_RULE) {
            int count = input.read(text, filled, text.length - filled);
            ended = count < 0;
            filled += Math.max(count, 0);
        }
    }
}
