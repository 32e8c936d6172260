package warcdex;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.channel.*;
import io.netty.handler.codec.http.*;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HexFormat;

/** Judges a request by its head, so that a stranger's body is never unpacked or kept. */
final class HttpGate extends ChannelInboundHandlerAdapter {
    private static final String ERROR = """
        {"error":{"type":"%s","reason":"%s"},"status":%d}
        """;

    private final Key key;
    private boolean admitted;
    /** Set by a refusal, which is the connection's last answer. */
    private ChannelFuture refusal;

    HttpGate(Key key) {
        this.key = key;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object part) {
        if (refusal == null && part instanceof HttpRequest head) {
            admitted = key.admits(head.headers().get(HttpHeaderNames.AUTHORIZATION));
            if (!admitted) {
                answer(context, head);
            }
        }
        if (admitted) {
            context.fireChannelRead(part);
            return;
        }
        // Closing before the body has ended would cost the client the answer.
        if (refusal != null && (part instanceof LastHttpContent || isBroken(part))) {
            refusal.addListener(ChannelFutureListener.CLOSE);
        }
        ReferenceCountUtil.release(part);
    }

    private void answer(ChannelHandlerContext context, HttpRequest head) {
        // What is written from there passes the encoder, and none of OpenSearch's own handlers.
        ChannelHandlerContext out = context.pipeline().context("aggregator");
        String challenge = head.headers().get("Warcdex-Challenge");
        if (isBroken(head)) {
            refusal = out.writeAndFlush(error(
                HttpResponseStatus.BAD_REQUEST, "illegal_argument_exception",
                "The request's head is malformed or too long."));
        } else if (challenge != null && context.channel().isWritable()) {
            out.writeAndFlush(proof(context.channel(), challenge));
        } else {
            var response = error(
                HttpResponseStatus.UNAUTHORIZED, "security_exception",
                "This node admits only its owner. `warcdex node status --json` gives its URL.");
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Basic realm=\"warcdex\"");
            refusal = out.writeAndFlush(response);
        }
    }

    /** It holds for this connection alone, so nobody can pass it on as their own. */
    private FullHttpResponse proof(Channel channel, String challenge) {
        String ends = spelt(channel.remoteAddress()) + " " + spelt(channel.localAddress());
        byte[] proof = key.sign("proof " + ends + " " + challenge);
        var response =
            new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.NO_CONTENT);
        response.headers().set("Warcdex-Proof", HexFormat.of().formatHex(proof));
        return response;
    }

    private static FullHttpResponse error(HttpResponseStatus status, String type, String reason) {
        byte[] body = ERROR.formatted(type, reason, status.code()).getBytes(UTF_8);
        var response =
            new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
            .set(HttpHeaderNames.CONTENT_TYPE, "application/json")
            .set(HttpHeaderNames.CONTENT_LENGTH, body.length)
            .set(HttpHeaderNames.CONNECTION, "close");
        return response;
    }

    private static boolean isBroken(Object part) {
        return part instanceof HttpObject decoded && decoded.decoderResult().isFailure();
    }

    private static String spelt(SocketAddress end) {
        var address = (InetSocketAddress) end;
        return address.getAddress().getHostAddress() + ":" + address.getPort();
    }
}
