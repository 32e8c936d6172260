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
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("icu_analyzer", Parts.analyzer((environment, settings) -> new Analyzer() {
            final Normalizer2 normalizer = normalizer("method", settings.get("mode"), settings);

            protected Reader initReader(String field, Reader text) {
                return new ICUNormalizer2CharFilter(text, normalizer);
            }

            protected TokenStreamComponents createComponents(String field) {
                var words = new ICUTokenizer();
                return new TokenStreamComponents(words, new ICUFoldingFilter(words));
            }
        }));
    }

    public Map<String, AnalysisProvider<CharFilterFactory>> getCharFilters() {
        return Map.of("icu_normalizer", Parts.normalizingCharFilter(settings -> {
            var normalizer = normalizer("name", settings.get("mode"), settings);
            return text -> new ICUNormalizer2CharFilter(text, normalizer);
        }));
    }

    public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
        return Map.of("icu_tokenizer", Parts.tokenizer(settings -> ICUTokenizer::new));
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            // The official token filter always composes.
            "icu_normalizer", Parts.normalizingFilter(settings -> {
                var normalizer = normalizer("name", "compose", settings);
                return tokens -> new ICUNormalizer2Filter(tokens, normalizer);
            }),
            "icu_folding", Parts.normalizingFilter(settings -> {
                var folding = narrowed(ICUFoldingFilter.NORMALIZER, settings);
                return tokens -> new ICUFoldingFilter(tokens, folding);
            }));
    }

    private static Normalizer2 normalizer(String formKey, String mode, Settings settings) {
        var way = "decompose".equals(mode) ? Normalizer2.Mode.DECOMPOSE : Normalizer2.Mode.COMPOSE;
        String form = settings.get(formKey, "nfkc_cf");
        return narrowed(Normalizer2.getInstance(null, form, way), settings);
    }

    private static Normalizer2 narrowed(Normalizer2 whole, Settings settings) {
        String set = settings.get("unicode_set_filter");
        return set == null ? whole : new FilteredNormalizer2(whole, new UnicodeSet(set).freeze());
    }
}
