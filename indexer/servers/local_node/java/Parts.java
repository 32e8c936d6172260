package warcdex;

import java.io.Reader;
import java.util.List;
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

/** Turns Lucene's classes into OpenSearch's components. */
final class Parts {
    /** The official plugins would obey these, so they must not be ignored. */
    private static final List<String> LACKING = List.of(
        "user_dictionary", "user_dictionary_rules", "nbest_cost", "nbest_examples", "rule_files",
        "stoptags_path", "remove_trailing", "ignore_case");

    static AnalysisProvider<AnalyzerProvider<? extends Analyzer>> analyzer(
            BiFunction<Environment, Settings, Analyzer> make) {
        return (index, environment, name, settings) -> {
            Analyzer analyzer = make.apply(environment, checked(name, settings));
            return new AbstractIndexAnalyzerProvider<Analyzer>(index, name, settings) {
                public Analyzer get() { return analyzer; }
            };
        };
    }

    static AnalysisProvider<TokenizerFactory> tokenizer(
            Function<Settings, Supplier<Tokenizer>> make) {
        return (index, environment, name, settings) ->
            TokenizerFactory.newFactory(name, make.apply(checked(name, settings)));
    }

    static AnalysisProvider<TokenFilterFactory> filter(
            Function<Settings, UnaryOperator<TokenStream>> make) {
        return (index, environment, name, settings) ->
            new Filter(name, make.apply(checked(name, settings)));
    }

    static AnalysisProvider<TokenFilterFactory> stopFilter(Supplier<CharArraySet> usual) {
        return (index, environment, name, settings) -> {
            var chosen = Analysis.parseStopWords(environment, checked(name, settings), usual.get());
            return new Filter(name, tokens -> new StopFilter(tokens, chosen));
        };
    }

    /** A filter that also applies to prefixes and in normalizers. */
    static AnalysisProvider<TokenFilterFactory> normalizingFilter(
            Function<Settings, UnaryOperator<TokenStream>> make) {
        return (index, environment, name, settings) ->
            new NormalizingFilter(name, make.apply(checked(name, settings)));
    }

    static AnalysisProvider<CharFilterFactory> normalizingCharFilter(
            Function<Settings, UnaryOperator<Reader>> make) {
        return (index, environment, name, settings) ->
            new NormalizingCharFilter(name, make.apply(checked(name, settings)));
    }

    private static Settings checked(String name, Settings settings) {
        for (String key : LACKING) {
            if (settings.hasValue(key)) {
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
