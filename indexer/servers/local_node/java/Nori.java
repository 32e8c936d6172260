package warcdex;

import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.ko.*;
import org.opensearch.common.settings.Settings;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.Plugin;

public class Nori extends Plugin implements AnalysisPlugin {
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("nori", Parts.analyzer(
            (environment, settings) ->
                new KoreanAnalyzer(null, mode(settings), stopTags(settings), false)));
    }

    public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
        return Map.of("nori_tokenizer", Parts.tokenizer(settings -> {
            var mode = mode(settings);
            boolean noPunctuation = settings.getAsBoolean("discard_punctuation", true);
            return () -> new KoreanTokenizer(
                TokenStream.DEFAULT_TOKEN_ATTRIBUTE_FACTORY, null, mode, false, noPunctuation);
        }));
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            "nori_part_of_speech", Parts.filter(settings -> {
                var tags = stopTags(settings);
                return tokens -> new KoreanPartOfSpeechStopFilter(tokens, tags);
            }),
            "nori_readingform", Parts.filter(settings -> KoreanReadingFormFilter::new));
    }

    private static KoreanTokenizer.DecompoundMode mode(Settings settings) {
        return KoreanTokenizer.DecompoundMode.valueOf(
            settings.get("decompound_mode", "discard").toUpperCase(Locale.ROOT));
    }

    private static Set<POS.Tag> stopTags(Settings settings) {
        var given = settings.getAsList("stoptags", null);
        return given == null
            ? KoreanPartOfSpeechStopFilter.DEFAULT_STOP_TAGS
            : Set.copyOf(given.stream().map(POS::resolveTag).toList());
    }
}
