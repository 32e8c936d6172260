package warcdex;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.*;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.security.MessageDigest;
import java.util.List;

/**
 * A connection between nodes must begin with the token. OpenSearch's interceptors would act only
 * after a stranger's handshake was answered and the request parsed.
 */
final class TransportGate extends ByteToMessageDecoder {
    private final byte[] token;
    private boolean refused;

    TransportGate(byte[] token) {
        this.token = token;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf received, List<Object> unused) {
        if (refused) {
            received.skipBytes(received.readableBytes());
        } else if (received.readableBytes() >= token.length) {
            byte[] shown = new byte[token.length];
            received.readBytes(shown);
            refused = !MessageDigest.isEqual(token, shown);
            if (refused) {
                context.close();
            } else {
                context.pipeline().remove(this);
            }
        }
    }

    /** The other end: it sends the token ahead of the first message. */
    static ChannelHandler knock(byte[] token) {
        return new ChannelOutboundHandlerAdapter() {
            @Override
            public void write(ChannelHandlerContext context, Object first, ChannelPromise sent) {
                context.write(Unpooled.copiedBuffer(token));
                context.write(first, sent);
                context.pipeline().remove(this);
            }
        };
    }
}
