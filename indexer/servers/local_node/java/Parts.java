package warcdex;

import java.io.Reader;
import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.StopFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.opensearch.common.settings.Settings;
import org.opensearch.env.Environment;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;

/**
 * Turns Lucene's classes into OpenSearch's components. Each names the parameters that it takes, and
 * refuses the others, which the official plugin might obey.
 */
final class Parts {
    static AnalysisProvider<AnalyzerProvider<? extends Analyzer>> analyzer(
            BiFunction<Environment, Settings, Analyzer> make, String... known) {
        return (index, environment, name, settings) -> {
            Analyzer analyzer = make.apply(environment, only(known, name, settings));
            return new AbstractIndexAnalyzerProvider<Analyzer>(index, name, settings) {
                public Analyzer get() { return analyzer; }
            };
        };
    }

    static AnalysisProvider<TokenizerFactory> tokenizer(
            Function<Settings, Supplier<Tokenizer>> make, String... known) {
        return (index, environment, name, settings) ->
            TokenizerFactory.newFactory(name, make.apply(only(known, name, settings)));
    }

    static AnalysisProvider<TokenFilterFactory> filter(
            Function<Settings, UnaryOperator<TokenStream>> make, String... known) {
        return (index, environment, name, settings) ->
            new Filter(name, make.apply(only(known, name, settings)));
    }

    static AnalysisProvider<TokenFilterFactory> stopFilter(Supplier<CharArraySet> words) {
        return filter(settings -> tokens -> new StopFilter(tokens, words.get()));
    }

    /** A filter that also applies to prefixes and in normalizers. */
    static AnalysisProvider<TokenFilterFactory> normalizingFilter(
            Function<Settings, UnaryOperator<TokenStream>> make, String... known) {
        return (index, environment, name, settings) ->
            new NormalizingFilter(name, make.apply(only(known, name, settings)));
    }

    static AnalysisProvider<CharFilterFactory> normalizingCharFilter(
            Function<Settings, UnaryOperator<Reader>> make, String... known) {
        return (index, environment, name, settings) ->
            new NormalizingCharFilter(name, make.apply(only(known, name, settings)));
    }

    private static Settings only(String[] known, String name, Settings settings) {
        for (String key : settings.keySet()) {
            // OpenSearch mixes some settings of the index in.
            if (!key.equals("type") && !key.startsWith("index.")
                    && !Arrays.asList(known).contains(key)) {
                throw new IllegalArgumentException(
                    "The local node of warcdex has no parameter [" + key + "] for [" + name + "]");
            }
        }
        return settings;
    }

    private record Filter(String name, UnaryOperator<TokenStream> wrap)
            implements TokenFilterFactory {
        public TokenStream create(TokenStream tokens) { return wrap.apply(tokens); }
    }

    private record NormalizingFilter(String name, UnaryOperator<TokenStream> wrap)
            implements NormalizingTokenFilterFactory {
        public TokenStream create(TokenStream tokens) { return wrap.apply(tokens); }
    }

    private record NormalizingCharFilter(String name, UnaryOperator<Reader> wrap)
            implements NormalizingCharFilterFactory {
        public Reader create(Reader text) { return wrap.apply(text); }
    }
}
