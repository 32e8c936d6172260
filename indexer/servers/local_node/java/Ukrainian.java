package warcdex;

import java.util.Map;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.uk.UkrainianMorfologikAnalyzer;
import org.opensearch.index.analysis.*;
import org.opensearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.opensearch.plugins.AnalysisPlugin;
import org.opensearch.plugins.Plugin;

public class Ukrainian extends Plugin implements AnalysisPlugin {
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("ukrainian", Parts.analyzer(
            (environment, settings) -> new UkrainianMorfologikAnalyzer(
                Analysis.parseStopWords(
                    environment, settings, UkrainianMorfologikAnalyzer.getDefaultStopwords()),
                Analysis.parseStemExclusion(settings, CharArraySet.EMPTY_SET))));
    }
}
