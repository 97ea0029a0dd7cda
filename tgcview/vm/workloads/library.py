"""Methods of the class library that the workloads call."""

from tgcview.vm.execution.code import Call, Method

_HASH_MAP, _OBJECT = "java/util/HashMap", "Ljava/lang/Object;"
NEXT_INT = Call(Method("java/util/SplittableRandom", "nextInt", "(I)I"), 6)
NANO_TIME = Call(Method("java/lang/System", "nanoTime", "()J", native=True), 25)
HASH = Call(Method(_HASH_MAP, "hash", f"({_OBJECT})I"), 8)
GET = Call(
    Method(_HASH_MAP, "get", f"({_OBJECT}){_OBJECT}"),
    15,
    HASH,
    Call(Method(_HASH_MAP, "getNode", f"({_OBJECT})Ljava/util/HashMap$Node;"), 90),
)
ADD = Method("java/util/ArrayList", "add", f"({_OBJECT})Z")
VALUE_OF = Method("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;")
PUT_VAL = Method(_HASH_MAP, "putVal", f"(I{_OBJECT}{_OBJECT}ZZ){_OBJECT}")
PUT = Call(Method(_HASH_MAP, "put", f"({_OBJECT}{_OBJECT}){_OBJECT}"), 15, HASH, Call(PUT_VAL, 140))
PUT_IF_ABSENT = Method(_HASH_MAP, "putIfAbsent", f"({_OBJECT}{_OBJECT}){_OBJECT}")
NEW_NODE = Method(
    _HASH_MAP, "newNode", f"(I{_OBJECT}{_OBJECT}Ljava/util/HashMap$Node;)Ljava/util/HashMap$Node;"
)
READ = Method("sun/nio/ch/SocketDispatcher", "read0", "(Ljava/io/FileDescriptor;JI)I", native=True)
WRITE = Method("java/io/FileOutputStream", "writeBytes", "([BIIZ)V", native=True)
CONCAT = Method("java/lang/StringConcatHelper", "simpleConcat", f"({_OBJECT}{_OBJECT})Ljava/lang/String;")
GET_CHARS = Call(Method("java/lang/Integer", "getChars", "(II[B)I"), 25)
