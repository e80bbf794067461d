package idwell;

import static idwell.IdwellException.CLOSED;
import static idwell.IdwellException.EXHAUSTED;
import static idwell.IdwellException.INTERRUPTED;
import static idwell.IdwellException.INVALID_ARGUMENT;
import static idwell.IdwellException.UNREACHABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * The daemon thread that makes all of one generator's requests, and the waits for it.
 *
 * <p>One lock covers this and the generator. It is not a monitor, since waiting in one would pin a
 * virtual thread, and it is never held during a request. Only {@link #open}, {@link #stop} and
 * {@link #join} may be called without it.
 */
final class Fetcher {
  /** What a generator wants fetched. Each method is called with the lock held. */
  interface Job {
    /** Says how long it is until the next request is due. */
    long dueInNanos();

    /** Gives the query of the next POST. */
    String query();

    /** Takes a reply, or throws and changes nothing. */
    void take(Reply reply);

    /** Gives the query of the DELETE that follows closing, if there is anything to give back. */
    default Optional<String> release() {
      return Optional.empty();
    }

    /** Gives the text that messages must leave out, if any. */
    default String secret() {
      return "";
    }
  }

  private static final long PAUSE_MILLIS = 250;
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(PAUSE_MILLIS);

  private final ReentrantLock lock;
  private final Condition answered;
  private final Condition due;
  private final Job job;
  private final Options options;
  private final String subject;
  private final String path;
  private final Http http;
  private final Servers servers;
  private final Thread thread;
  private boolean closed;
  private long answeredAt = System.nanoTime();

  /** What the thread has thrown since it last finished a request, or null. */
  private volatile Throwable crash;

  Fetcher(String route, String pool, Options options, ReentrantLock lock, Job job) {
    String name = pool.startsWith("pool:") ? pool.substring("pool:".length()) : pool;
    if (name.isEmpty()) {
      throw new IdwellException(INVALID_ARGUMENT, "the pool's name is empty");
    }
    this.lock = lock;
    this.job = job;
    this.options = options;
    answered = lock.newCondition();
    due = lock.newCondition();
    subject = "pool:" + Http.escape(name);
    path = route + subject + "?";
    http = new Http(options);
    servers = new Servers(options.servers);
    thread = new Thread(null, this::run, "idwell " + subject, 0, false);
    thread.setDaemon(true);
  }

  /** Starts the thread, and waits for its first success. */
  void open(BooleanSupplier ready) {
    lock.lock();
    try {
      thread.start();
      awaitReply(ready);
    } catch (IdwellException e) {
      // A claim may still be under way. The thread gives its span back, with nobody waiting.
      stop();
      throw e;
    } finally {
      lock.unlock();
    }
  }

  /** Waits until a reply makes the caller ready, or throws why none did. */
  void awaitReply(BooleanSupplier ready) {
    long began = System.nanoTime();
    while (!ready.getAsBoolean()) {
      if (refusedSince(began)) {
        throw failure();
      }
      if (!await(began, Long.MAX_VALUE)) {
        throw succeededSince(began)
            ? error(EXHAUSTED, "other threads took all that the server granted during the wait")
            : failure();
      }
    }
  }

  /** Has the thread ask the job again when a request is due. */
  void wake() {
    due.signal();
  }

  void checkOpen() {
    if (closed) {
      throw error(CLOSED, "this generator is closed");
    }
  }

  /**
   * Waits up to {@code nanos} for a reply. Returns false instead if the call that {@code began}
   * then has used up its wait.
   */
  boolean await(long began, long nanos) {
    long left = options.maxWaitNanos - (System.nanoTime() - began);
    if (left <= 0) {
      return false;
    }
    try {
      answered.awaitNanos(Math.min(nanos, left));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw error(INTERRUPTED, "the thread was interrupted as it waited");
    }
    checkOpen();
    return true;
  }

  /** Says whether an answer since {@code began} shows that waiting is of no use. */
  boolean refusedSince(long began) {
    return answeredAt - began > 0 && servers.refuse();
  }

  boolean succeededSince(long began) {
    return !servers.failing() && answeredAt - began > 0;
  }

  /** Says why no reply has come. */
  IdwellException failure() {
    Throwable thrown = crash;
    // Its text is left out, since it can quote the request.
    return thrown == null
        ? servers.error(subject)
        : error(UNREACHABLE, "the client's own thread met " + thrown.getClass().getName());
  }

  IdwellException error(String code, String text) {
    return new IdwellException(code, subject + ": " + text);
  }

  /** Ends issuing for good, and fails the calls that wait. */
  void stop() {
    lock.lock();
    try {
      closed = true;
      answered.signalAll();
      due.signal();
    } finally {
      lock.unlock();
    }
  }

  /** After stopping, waits for the request under way and for one more to each server. */
  void join() {
    try {
      double requests = options.servers.size() + 1;
      NANOSECONDS.timedJoin(thread, (long) (requests * options.requestTimeoutNanos));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // The release comes from this thread too, so it cannot overtake a renewal or miss its token.
  private void run() {
    while (true) {
      try {
        fetchUntilClosed();
        break;
      } catch (RuntimeException | Error e) {
        // The heap may be full, so nothing here allocates.
        crash = e;
        pauseAfterCrash();
      }
    }
    lock.lock();
    try {
      job.release().ifPresent(this::release);
    } finally {
      lock.unlock();
      http.close();
    }
  }

  private static void pauseAfterCrash() {
    try {
      Thread.sleep(PAUSE_MILLIS);
    } catch (InterruptedException stray) {
      // Only closing ends this thread.
    }
  }

  private void fetchUntilClosed() {
    lock.lock();
    try {
      while (!closed) {
        long pause = servers.roundFailed() ? PAUSE_NANOS - (System.nanoTime() - answeredAt) : 0;
        long nanos = Math.max(pause, job.dueInNanos());
        if (nanos > 0) {
          sleep(nanos);
        } else {
          fetch();
        }
      }
    } finally {
      lock.unlock();
    }
  }

  private void sleep(long nanos) {
    try {
      due.awaitNanos(nanos);
    } catch (InterruptedException stray) {
      // Only closing ends this thread: the generator would be of no use without it.
    }
  }

  private void fetch() {
    try {
      Reply reply = send("POST", job.query());
      if (reply.status() == 200) {
        job.take(reply);
        servers.succeeded();
      } else {
        failed(Fault.of(reply));
      }
    } catch (IdwellException e) {
      failed(Fault.of(e));
    }
    crash = null;
    answeredAt = System.nanoTime();
    answered.signalAll();
  }

  // The span's token goes first: a short bearer token could occur in it, and break it up.
  private void failed(Fault fault) {
    servers.failed(fault.without(job.secret(), options.token));
  }

  // If every server fails, the span runs out by itself.
  private void release(String query) {
    for (int i = 0; i < options.servers.size(); i++) {
      try {
        if (send("DELETE", query).status() == 204) {
          return;
        }
      } catch (IdwellException e) {
        // Nobody is left to tell.
      }
      servers.skip();
    }
  }

  private Reply send(String method, String query) {
    String url = servers.current() + path + query;
    lock.unlock();
    try {
      return http.send(method, url);
    } finally {
      lock.lock();
    }
  }
}
