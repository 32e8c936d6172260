package warcdex;

import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.ja.*;
import org.opensearch.common.settings.Settings;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.Plugin;

public class Kuromoji extends Plugin implements AnalysisPlugin {
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("kuromoji", Parts.analyzer((environment, settings) -> new JapaneseAnalyzer(
            null,
            mode(settings),
            Analysis.parseStopWords(environment, settings, JapaneseAnalyzer.getDefaultStopSet()),
            JapaneseAnalyzer.getDefaultStopTags())));
    }

    public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
        return Map.of("kuromoji_tokenizer", Parts.tokenizer(settings -> {
            var mode = mode(settings);
            boolean noPunctuation = settings.getAsBoolean("discard_punctuation", true);
            boolean noCompounds = settings.getAsBoolean("discard_compound_token", false);
            return () -> new JapaneseTokenizer(null, noPunctuation, noCompounds, mode);
        }));
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            "kuromoji_baseform", Parts.filter(settings -> JapaneseBaseFormFilter::new),
            "kuromoji_stemmer", Parts.filter(settings -> {
                int least = settings.getAsInt(
                    "minimum_length", JapaneseKatakanaStemFilter.DEFAULT_MINIMUM_LENGTH);
                return tokens -> new JapaneseKatakanaStemFilter(tokens, least);
            }),
            "kuromoji_part_of_speech", Parts.filter(settings -> {
                var given = settings.getAsList("stoptags", null);
                var tags =
                    given == null ? JapaneseAnalyzer.getDefaultStopTags() : Set.copyOf(given);
                return tokens -> new JapanesePartOfSpeechStopFilter(tokens, tags);
            }),
            "ja_stop", Parts.stopFilter(JapaneseAnalyzer::getDefaultStopSet));
    }

    private static JapaneseTokenizer.Mode mode(Settings settings) {
        return JapaneseTokenizer.Mode.valueOf(
            settings.get("mode", "search").toUpperCase(Locale.ROOT));
    }
}
