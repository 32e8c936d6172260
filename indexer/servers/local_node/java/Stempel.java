package warcdex;

import java.util.Map;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.pl.PolishAnalyzer;
import org.apache.lucene.analysis.stempel.StempelFilter;
import org.apache.lucene.analysis.stempel.StempelStemmer;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.Plugin;

public class Stempel extends Plugin implements AnalysisPlugin {
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("polish", Parts.analyzer((environment, settings) -> new PolishAnalyzer()));
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            "polish_stem", Parts.filter(settings -> tokens ->
                new StempelFilter(tokens, new StempelStemmer(PolishAnalyzer.getDefaultTable()))),
            "polish_stop", Parts.stopFilter(PolishAnalyzer::getDefaultStopSet));
    }
}
