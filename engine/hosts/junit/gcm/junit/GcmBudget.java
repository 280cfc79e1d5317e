package gcm.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/** Fails a test, or each test of a class, that breaks a budget. It needs {@code gcm} on PATH. */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE, ElementType.ANNOTATION_TYPE})
@ExtendWith(GcmExtension.class)
public @interface GcmBudget {
  /** The budgets, such as {@code "alloc.bytes < 1MB"}. */
  String[] value();

  /** The operations that one run of the test performs. */
  long ops() default 1;

  /** Further metrics, by name or path. */
  String[] metrics() default {};

  /** Parameters of the metrics, each as NAME=VALUE. */
  String[] set() default {};

  /** How often the test's method runs unmeasured first, to load classes and compile. */
  int warmup() default 0;

  /** How often the test's method is measured. */
  int repeat() default 1;
}
