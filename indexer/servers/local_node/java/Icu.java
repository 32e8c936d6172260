package warcdex;

import com.ibm.icu.text.FilteredNormalizer2;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.UnicodeSet;
import java.io.Reader;
import java.util.Map;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.icu.*;
import org.apache.lucene.analysis.icu.segmentation.ICUTokenizer;
import org.opensearch.common.settings.Settings;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.Plugin;

public class Icu extends Plugin implements AnalysisPlugin {
    private static final String ONLY = "unicode_set_filter";

    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("icu_analyzer", Parts.analyzer((environment, settings) -> new Analyzer() {
            protected Reader initReader(String field, Reader text) {
                return new ICUNormalizer2CharFilter(text);
            }

            protected TokenStreamComponents createComponents(String field) {
                var words = new ICUTokenizer();
                return new TokenStreamComponents(words, new ICUFoldingFilter(words));
            }
        }));
    }

    public Map<String, AnalysisProvider<CharFilterFactory>> getCharFilters() {
        return Map.of("icu_normalizer", Parts.normalizingCharFilter(settings -> {
            var normalizer = normalizer(settings);
            return text -> new ICUNormalizer2CharFilter(text, normalizer);
        }, "name", "mode", ONLY));
    }

    public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
        return Map.of("icu_tokenizer", Parts.tokenizer(settings -> ICUTokenizer::new));
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            // The official token filter always composes, so it has no mode.
            "icu_normalizer", Parts.normalizingFilter(settings -> {
                var normalizer = normalizer(settings);
                return tokens -> new ICUNormalizer2Filter(tokens, normalizer);
            }, "name", ONLY),
            "icu_folding", Parts.normalizingFilter(settings -> {
                var folding = narrowed(ICUFoldingFilter.NORMALIZER, settings);
                return tokens -> new ICUFoldingFilter(tokens, folding);
            }, ONLY));
    }

    private static Normalizer2 normalizer(Settings settings) {
        var mode = "decompose".equals(settings.get("mode"))
            ? Normalizer2.Mode.DECOMPOSE : Normalizer2.Mode.COMPOSE;
        String name = settings.get("name", "nfkc_cf");
        return narrowed(Normalizer2.getInstance(null, name, mode), settings);
    }

    private static Normalizer2 narrowed(Normalizer2 whole, Settings settings) {
        String set = settings.get(ONLY);
        return set == null ? whole : new FilteredNormalizer2(whole, new UnicodeSet(set).freeze());
    }
}
