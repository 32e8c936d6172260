package warcdex;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import org.opensearch.Version;
import org.opensearch.cluster.node.DiscoveryNode;
import org.opensearch.common.network.NetworkService;
import org.opensearch.common.settings.ClusterSettings;
import org.opensearch.common.settings.Settings;
import org.opensearch.common.util.BigArrays;
import org.opensearch.common.util.PageCacheRecycler;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.indices.breaker.CircuitBreakerService;
import org.opensearch.core.xcontent.NamedXContentRegistry;
import org.opensearch.http.HttpServerTransport;
import org.opensearch.http.netty4.Netty4HttpServerTransport;
import org.opensearch.telemetry.tracing.Tracer;
import org.opensearch.threadpool.ThreadPool;
import org.opensearch.transport.Netty4ModulePlugin;
import org.opensearch.transport.SharedGroupFactory;
import org.opensearch.transport.Transport;
import org.opensearch.transport.netty4.Netty4Transport;

/**
 * OpenSearch's network module, with a gate before each port. It takes the place of that module, so
 * a node that lacks it opens no port at all.
 */
public class Guard extends Netty4ModulePlugin {
    private final Key key;
    private final SharedGroupFactory threads;

    public Guard(Settings settings, Path config) throws IOException {
        if (!settings.getAsList("aux.transport.types").isEmpty()) {
            throw new IllegalArgumentException("A further port would be unguarded");
        }
        key = new Key(Files.readAllBytes(config.resolve("guard.key")));
        threads = new SharedGroupFactory(settings);
    }

    @Override
    public Map<String, Supplier<HttpServerTransport>> getHttpTransports(
            Settings settings, ThreadPool pool, BigArrays arrays, PageCacheRecycler pages,
            CircuitBreakerService breakers, NamedXContentRegistry contents, NetworkService network,
            HttpServerTransport.Dispatcher dispatcher, ClusterSettings cluster, Tracer tracer) {
        return Map.of(NETTY_HTTP_TRANSPORT_NAME, () -> new Netty4HttpServerTransport(
                settings, network, arrays, pool, contents, dispatcher, cluster, threads, tracer) {
            @Override
            public ChannelHandler configureServerChannelHandler() {
                return new HttpChannelHandler(this, handlingSettings) {
                    // Without the upgrade to HTTP/2, all requests take one way.
                    @Override
                    protected void configurePipeline(Channel channel) {
                        configureDefaultHttpPipeline(channel.pipeline());
                        channel.pipeline().addAfter("decoder", "gate", new HttpGate(key));
                    }
                };
            }
        });
    }

    @Override
    public Map<String, Supplier<Transport>> getTransports(
            Settings settings, ThreadPool pool, PageCacheRecycler pages,
            CircuitBreakerService breakers, NamedWriteableRegistry writeables,
            NetworkService network, Tracer tracer) {
        byte[] token = key.sign("transport");
        return Map.of(NETTY_TRANSPORT_NAME, () -> new Netty4Transport(
                settings, Version.CURRENT, pool, network, pages, writeables, breakers, threads,
                tracer) {
            @Override
            protected ChannelHandler getServerChannelInitializer(String name) {
                ChannelHandler usual = super.getServerChannelInitializer(name);
                return before(usual, () -> new TransportGate(token));
            }

            @Override
            protected ChannelHandler getClientChannelInitializer(DiscoveryNode node) {
                ChannelHandler usual = super.getClientChannelInitializer(node);
                return before(usual, () -> TransportGate.knock(token));
            }
        });
    }

    private static ChannelHandler before(ChannelHandler usual, Supplier<ChannelHandler> ours) {
        return new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(ours.get(), usual);
            }
        };
    }
}
